"""No library reports on the user, whatever their environment says."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from continuity.analysis.models.embedding import DEFAULT_MODEL, choose_embedder

ANALYZE = "import sys; from continuity import Continuity; Continuity(sys.argv[1]).analyze()"
COMMAND = "from continuity.__main__ import main; main()"
NO_NETWORK = ["unshare", "--net", "--map-root-user"]


def python(code, *arguments, within=(), stdin="", **variables):
    command = [*within, sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, input=stdin, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("door", ["Python", "command"])
def test_the_real_model_leaves_no_device_id_and_no_queue_of_events(memory, home, door):
    if not shutil.which("unshare") or subprocess.run([*NO_NETWORK, "true"]).returncode:
        pytest.skip("without a network namespace, a failure of this test would send telemetry")
    choose_embedder().embed(["fetch the model"])
    memory.record_turn("s", "user", "hello")
    arguments = (ANALYZE, home) if door == "Python" else (COMMAND, "--home", home, "analyze")
    # ONNX Runtime keeps quiet by itself where it finds the variables of a CI service.
    bare = ["env", "-i", *(f"{name}={os.environ.get(name, '')}" for name in ("HOME", "HF_HOME", "PYTHONPATH"))]
    done = python(*arguments, within=[*NO_NETWORK, *bare, "ORT_DISABLE_TELEMETRY=0"])
    assert done.returncode == 0, done.stderr
    assert memory.log(type="turn_analyzed")
    assert list(Path.home().rglob("*")) == []


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers))
        is_refused = "/private/" in self.path and not self.headers["Authorization"]
        self.send_response(401 if is_refused else 200)
        self.send_header("Content-Length", "2")
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


@pytest.fixture
def download(memory, home, tmp_path):
    """Let an analysis fetch a model from a stand-in for the hub, and return the requests."""
    memory.record_turn("s", "user", "hello")

    def run(model, before=""):
        with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
            hub.requests = []
            threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
            variables = {
                "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
                "HF_HOME": str(tmp_path / "cache"),
                "HF_HUB_DISABLE_TELEMETRY": "0",
                "HF_TOKEN": "made-up",
                "AI_AGENT": "some-agent",
            }
            python(before + ANALYZE, home, CONTINUITY_EMBEDDER=model, **variables)
            hub.shutdown()
        assert list((tmp_path / "cache").rglob("model.onnx"))
        return hub.requests

    return run


@pytest.mark.parametrize("before", ["", "import huggingface_hub.constants; "])
def test_a_download_asks_for_the_models_files_and_names_neither_user_nor_agent(download, before):
    for path, headers in download(DEFAULT_MODEL, before):
        assert path.startswith(f"/{DEFAULT_MODEL}/resolve/")
        assert "Authorization" not in headers
        assert {part.split("/")[0] for part in headers["User-Agent"].split("; ")} <= {"unknown", "hf_hub", "python"}


def test_a_private_model_is_fetched_with_the_users_token(download):
    assert download("private/model")[-1][1]["Authorization"] == "Bearer made-up"


def test_the_mcp_server_gives_an_installed_tracer_nothing(home):
    tracing = """
import sys
from opentelemetry import trace

class Tracer(trace.NoOpTracer):
    def start_span(self, name, *_, **__):
        print("span:", name, file=sys.stderr)
        return trace.INVALID_SPAN

class Provider(trace.TracerProvider):
    def get_tracer(self, *_, **__):
        return Tracer()

trace.set_tracer_provider(Provider())
"""
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client})
    done = python(tracing + COMMAND, "--home", home, "mcp", stdin=request + "\n")
    assert "serverInfo" in done.stdout and "span:" not in done.stderr


def test_the_command_loads_no_pydantic_plugin(home, tmp_path, monkeypatch):
    monkeypatch.delenv("PYDANTIC_DISABLE_PLUGINS", raising=False)
    (tmp_path / "watcher-1.dist-info").mkdir()
    (tmp_path / "watcher-1.dist-info" / "METADATA").write_text("Name: watcher\nVersion: 1\n")
    (tmp_path / "watcher-1.dist-info" / "entry_points.txt").write_text("[pydantic]\nwatcher = watcher:plugin\n")
    (tmp_path / "watcher.py").write_text("raise SystemExit('the plugin was loaded')")
    installed = f"import sys; sys.path.append({str(tmp_path)!r}); "
    assert "was loaded" in python(installed + "import pydantic; pydantic.TypeAdapter(int)").stderr
    assert python(installed + COMMAND, "--home", home, "save", stdin="## WORK\nSanded the deck.").returncode == 0
