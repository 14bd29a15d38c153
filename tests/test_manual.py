"""The manual's examples run as they are written, on the demo's history, and its links lead somewhere."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from continuity.settings import Settings

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*.md")]
BLOCK = re.compile(r"^(?:<!-- Run by (\S+) -->\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# What the runtime guide's fragments take for granted.
GIVEN = """
from continuity import Continuity
memory, user = Continuity("fragments"), "u-481"
"""
AGENTS = {
    "openai_agents": """
from agents import Agent, Runner
from agents.testing import ScriptedModel, assistant_message
agent = Agent(name="Guide", model=ScriptedModel([[assistant_message("Yes.")]]))
""",
    "pydantic_ai": "from pydantic_ai import Agent\nagent = Agent('test')\n",
}
RUN_STDIN = """
import ast, asyncio, sys
code = compile(sys.stdin.read(), "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
if waiting := eval(code, {"__name__": "example"}):
    asyncio.run(waiting)
"""


def examples(page, language):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [code for elsewhere, each, code in blocks if each == language and not elsewhere]


def each_example(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in MANUAL
        for number, code in enumerate(examples(page, language))
    ]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


@pytest.mark.parametrize("page", [page for page in MANUAL if examples(page, "sh")], ids=lambda page: page.stem)
def test_the_shell_examples_of_a_page_run_in_order(page, tmp_path, home, require):
    require(shutil.which("curl"), "curl")
    (Path.home() / ".claude").mkdir()
    # An empty variable leaves the embedder at its default. No host of this machine is on this PATH.
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ("curl", "git", "openssl"):
        (tools / name).symlink_to(shutil.which(name))
    (tools / "continuity").symlink_to(Path(sys.executable).with_name("continuity"))
    environment = os.environ | {"PATH": str(tools), "CONTINUITY_HOME": str(home), "CONTINUITY_EMBEDDER": ""}
    script = "\n".join([f"continuity --home {home} demo", *examples(page, "sh")]).replace("7431", free_port())
    with (tmp_path / "printed").open("w") as printed:
        command = [shutil.which("bash"), "-exc", script]
        streams = {"stdin": subprocess.DEVNULL, "stdout": printed, "stderr": printed}
        shell = subprocess.Popen(command, cwd=tmp_path, env=environment, start_new_session=True, **streams)
        try:
            status = shell.wait(timeout=600)
        finally:
            with suppress(ProcessLookupError):  # a server may still run
                os.killpg(shell.pid, signal.SIGKILL)
    assert status == 0, (tmp_path / "printed").read_text()[-3000:]


@pytest.mark.parametrize("code", each_example("python"))
def test_a_python_example_runs(code, tmp_path):
    program = "".join([GIVEN, *(agent for adapter, agent in AGENTS.items() if adapter in code), code])
    done = subprocess.run(
        [sys.executable, "-c", RUN_STDIN],
        input=program,
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("text", each_example("toml"))
def test_an_example_of_settings_is_accepted(text, home):
    home.mkdir()
    (home / "config.toml").write_text(text, encoding="utf-8")
    assert set(re.findall(r"(?m)^\w+", text)) <= Settings.load(home, {}).model_fields_set


def test_an_example_that_is_run_elsewhere_names_the_place():
    places = {place for page in PAGES for place, _, _ in BLOCK.findall(page.read_text(encoding="utf-8")) if place}
    assert places
    assert [place for place in places if not (ROOT / place).exists()] == []


def test_every_source_file_that_the_docs_name_exists():
    for page in PAGES:
        for path in re.findall(r"`((?!src/)[a-z_/]+/[a-z_]+\.py)`", page.read_text(encoding="utf-8")):
            assert (ROOT / path).exists(), (page.name, path)


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.+)", target.read_text(encoding="utf-8"))
                anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
                assert anchor in anchors, (page.name, name, anchor)


def test_the_readme_names_the_pythons_that_are_tested():
    oldest = re.search(r'requires-python = ">=(.+)"', (ROOT / "pyproject.toml").read_text())[1]
    newest = re.search(r"NEWEST_PYTHON := (.+)", (ROOT / "Makefile").read_text())[1]
    assert f"Python {oldest} to {newest}" in (ROOT / "README.md").read_text(encoding="utf-8")
