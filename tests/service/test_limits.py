"""S6: past a limit comes a refusal, or for an import a marked cut. Commands run with memory and CPU time capped."""

import gzip
import json
import subprocess
import sys

import pytest

from continuity import ContinuityError
from continuity.commands import fields

resource = pytest.importorskip("resource")

MEMORY_CAP, CPU_SECONDS_CAP = 900 * 2**20, 60
PROMPT = {"session_id": "s", "role": "user", "content": "We decided on walnut shelves."}


@pytest.fixture
def capped(home, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves memory that it never uses

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))

    def run(*arguments, stdin=""):
        command = [sys.executable, "-m", "continuity", "--home", home, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, preexec_fn=cap)
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr[-2000:]
        return done

    return run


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
        lambda memory: memory.record_turn("s", "user", "x", embedding=[1.0] * (fields.MAX_VECTOR_WIDTH + 1)),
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
