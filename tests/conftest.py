import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from continuity import Continuity

pytest_plugins = ["tests.capped", "tests.postgres_fixtures"]

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"
# Read before any test moves HOME, so that the model is downloaded once and not once a test.
MODEL_CACHE = os.environ.get("HF_HOME") or str(Path(__file__).parents[1] / ".venv" / "models")


@pytest.fixture(autouse=True, scope="session")
def _shared_model_cache():
    os.environ["HF_HOME"] = MODEL_CACHE


@pytest.fixture(autouse=True, scope="session")
def _no_telemetry():
    """So that a test run sends none even while the product's own switches are broken."""
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")
    os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1", PYDANTIC_AI_NO_BANNER="1", DO_NOT_TRACK="1")


@pytest.fixture(autouse=True)
def _isolated(tmp_path_factory, monkeypatch):
    """No test sees the real home, a real host's settings, or the developer's own Continuity settings."""
    for name in list(os.environ):
        if name.startswith(("CONTINUITY_", "XDG_", "GIT_", "PG")) or name in (
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "LCM_DATABASE_PATH",
            "OPENCLAW_STATE_DIR",
            "OPENCLAW_HOME",
            "OPENCLAW_PROFILE",
            "OPENCLAW_CONFIG_PATH",
            "PI_CODING_AGENT_DIR",
            "PI_CODING_AGENT_SESSION_DIR",
        ):
            monkeypatch.delenv(name)
    user = tmp_path_factory.mktemp("user")
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(user))
    monkeypatch.setenv("CONTINUITY_EMBEDDER", "none")
    monkeypatch.setenv("CONTINUITY_TIMEZONE", "UTC")


@pytest.fixture(scope="session")
def require():
    """Skip where a program is absent, except in CI, where a skip would pass for a success."""

    def found(path, name):
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no {name} on PATH")
        return path

    return found


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def memory(home):
    with Continuity(home) as opened:
        yield opened


@pytest.fixture
def used_store(tmp_path):
    """Opens a store that has a turn of its own, so that an export is merged into it and not copied."""
    with ExitStack() as stack:

        def named(name):
            opened = stack.enter_context(Continuity(tmp_path / name))
            opened.record_turn(name, "user", "Hello.")
            return opened

        yield named


@pytest.fixture
def cli(home, tmp_path):
    """Run the real command on the test's home, and return the finished process."""

    def run(*arguments, stdin=None, cwd=tmp_path, status=0):
        command = [sys.executable, "-m", "continuity", "--home", str(home), *map(str, arguments)]
        done = subprocess.run(command, input=stdin or "", cwd=cwd, capture_output=True, encoding="utf-8", timeout=300)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("the shared samples are not beside this checkout")
    return SAMPLES
