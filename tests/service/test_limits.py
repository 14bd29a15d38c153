"""Past a limit comes a refusal, or for an import a marked cut. Commands run with memory and CPU time capped."""

import gzip
import json
import os
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from continuity import ContinuityError
from continuity.analysis.models.chat import ChatError, ChatModel
from continuity.analysis.models.embedder import EmbedderError
from continuity.analysis.models.embedding import choose_embedder
from continuity.analysis.models.packing import MAX_VECTOR_WIDTH
from continuity.capture.fault_log import Faults
from continuity.commands import fields

PROMPT = {"session_id": "s", "role": "user", "content": "We decided on walnut shelves."}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def nested(depth):
    value = "core"
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    "attempt",
    [
        lambda memory: memory.record_turn("s", "user", "x" * (fields.MAX_TEXT + 1)),
        lambda memory: memory.record_turn("s" * (fields.MAX_KEY + 1), "user", "x"),
        lambda memory: memory.record_turn("s", "user", "x", embedding=[1.0] * (MAX_VECTOR_WIDTH + 1)),
        lambda memory: memory.save_handoff("x" * (fields.MAX_TEXT + 1)),
        lambda memory: memory.forget("x" * (fields.MAX_PHRASE + 1)),
    ],
)
def test_a_call_past_a_limit_is_refused_with_the_limit_and_stores_nothing(memory, attempt):
    with pytest.raises(ContinuityError, match=r"limit of [\d,]+|1 to [\d,]+"):
        attempt(memory)
    assert memory.log() == []


def test_deep_and_wide_tool_arguments_are_cut_with_a_mark(memory):
    circular = {}
    circular["again"] = circular
    tools = [{"name": "t", "input": value} for value in (nested(100_000), circular, list(range(100_000)))]
    position = memory.record_turn("s", "assistant", "x", tools=tools).position
    stored = memory._store.log.at(position).body.content
    assert stored.count("[cut:") == 3 and len(stored) < 3000


def test_an_import_cuts_what_is_huge_and_the_decision_ranks_first(capped, tmp_path):
    tool = {"name": "Bash", "output": "walnut log line\n" * 1_300_000}
    image = {"name": "Screenshot", "input": {"data": "QUJD" * 750_000}}
    (tmp_path / "turns.jsonl").write_text(
        lines(
            PROMPT | {"role": "assistant", "content": "Ran it.", "tools": [tool, image]},
            PROMPT,
            PROMPT | {"content": "a pasted log " * 300_000},
        )
    )
    (tmp_path / "handoff.md").write_text("## WORK\n" + "a pasted log\n" * 300_000)
    imported = capped("import", tmp_path / "turns.jsonl", tmp_path / "handoff.md", "--json")
    assert json.loads(imported.stdout)["new"] == 4
    hits = json.loads(capped("recall", "walnut shelves. " * 7000, "--json").stdout)["hits"]
    assert min(hits, key=lambda hit: hit["rank"])["content"] == PROMPT["content"]
    assert "characters cut" in next((tmp_path / "home").rglob("HANDOFF_*")).read_text()


def test_a_line_nested_too_deeply_is_skipped_and_its_neighbours_land(capped):
    done = capped("record", stdin=lines(PROMPT) + '{"a":' * 200_000 + "1" + "}" * 200_000 + "\n" + lines(PROMPT))
    assert "line 2" in done.stderr and "nested too deeply" in done.stderr
    assert "2" in done.stdout


@pytest.mark.parametrize("name", ["turns.jsonl.gz", "handoff.md"])
def test_a_file_that_is_larger_than_the_memory_is_not_held_whole(capped, tmp_path, name):
    start = lines(PROMPT) if "jsonl" in name else "# Handoff\n## WORK\n"
    if name.endswith(".gz"):
        gigabyte = gzip.compress(b"x" * 2**24, 1) * 64
        (tmp_path / name).write_bytes(gzip.compress(start.encode()) + gigabyte + gzip.compress(f"\n{start}".encode()))
    else:
        with (tmp_path / name).open("wb") as sparse:
            sparse.write(start.encode() * 9000)
            sparse.truncate(2**30)
    done = capped("import", tmp_path / name)
    assert "limit" in done.stderr


@pytest.mark.parametrize("arguments", [("save",), ("save", "/dev/zero"), ("forget", "--yes", "--text", "-")])
def test_input_that_never_ends_is_refused(capped, arguments):
    with Path("/dev/zero").open("rb") as endless:
        assert "over the limit of" in capped(*arguments, stdin=endless).stderr


def test_a_hook_notes_a_message_that_never_ends_and_succeeds(capped, home):
    with Path("/dev/zero").open("rb") as endless:
        assert capped("hook", "claude-code", stdin=endless).returncode == 0
    assert "over the limit of 128 MB" in Faults(str(home)).latest(3600)


@pytest.mark.parametrize(
    ("name", "content", "arguments"),
    [
        ("config.toml", None, ["log"]),
        ("config.toml", "a = " + "[" * 5000, ["log"]),
        ("config.toml", "a." * 100_000 + "a = 1", ["log"]),
        ("token", None, ["serve", "--port", "0"]),
        ("~/.claude/settings.json", None, ["install", "--host", "claude-code"]),
        ("~/.claude/settings.json", "[" * 500_000, ["install", "--host", "claude-code"]),
        ("~/.codex/config.toml", None, ["install", "--host", "codex"]),
        ("~/.codex/config.toml", "a." * 100_000 + "a = 1", ["install", "--host", "codex"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_settings_file_past_a_limit_is_named(capped, home, name, content, arguments):
    (path := home / Path(name).expanduser()).parent.mkdir(exist_ok=True)
    path.write_text(content or "")
    if content is None:
        os.truncate(path, 2**31)
    done = capped(*arguments)
    assert done.returncode == 1 and str(path) in done.stderr and "limit of" in done.stderr


@pytest.fixture
def endless_endpoint():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                while True:
                    self.wfile.write(b" " * (1 if "trickle" in self.path else 2**20))
                    time.sleep(0.001)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_reply_that_never_ends_is_given_up(endless_endpoint):
    with pytest.raises(EmbedderError, match="limit of 64 MB"):
        choose_embedder("model", endless_endpoint).embed(["text"])
    with pytest.raises(EmbedderError, match="limit of 4 seconds"):
        choose_embedder("model", f"{endless_endpoint}/trickle").embed_query("text")
    with pytest.raises(ChatError, match="limit of 4 MB"):
        ChatModel(endless_endpoint, "model").answer("question", "record", 100)
