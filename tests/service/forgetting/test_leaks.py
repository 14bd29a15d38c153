"""From end to end: what must not be on the disk is in no file of the home."""

import json
import shutil
from pathlib import Path

import pytest

import continuity
from continuity import Continuity
from continuity.analysis.models.vectors import from_blob, to_small_blob
from continuity.api.door_access import DoorAccess
from continuity.capture.spool import Note, Spool
from tests.disk import files_holding
from tests.made_up_secrets import KEYS, key_block, noise
from tests.sources.fuzz_seeds import SEEDS, as_bytes

MODEL = "Xenova/all-MiniLM-L6-v2"


def test_no_secret_is_stored_whichever_way_it_comes(memory, home, tmp_path):
    key, commit = KEYS["github"], noise(40, "0123456789abcdef")
    password = noise(36)  # the same characters as in the key
    tools = [
        {"name": "Bash", "input": {"command": f"curl -u x {key}"}, "output": key_block()},
        {"name": "Login", "input": {"fields": [{"password": password}], key: 1}, "error": f"refused {key}"},
        *({"name": "Read", "output": f"{' ' * padding}{key}{' ' * 50_000}"} for padding in range(1940, 2000, 5)),
        {"name": "Bash", "output": f"\x1b[31m{key[:4]}\x1b[0m{key[4:]}"},
    ]
    memory.record_turn("s", "user", f"use {key} at {commit} <private>my diary</private>", speaker=key)
    memory.record_turn("s", "assistant", "done", tools=tools)
    memory.record_compaction("s", f"They use {key}.")
    memory.save_handoff(f"# Handoff: {key}\n## STATE\npostgres://app:{password}@db")
    memory.set_entity(key)
    (tmp_path / "turns.jsonl").write_text(json.dumps({"session_id": "t", "role": "user", "content": key}))
    memory.import_paths(tmp_path / "turns.jsonl")
    memory.restore(f"what about {key} and {commit}")
    memory.flush()
    for secret in (password[:8], noise(64)[:20], "my diary"):
        assert files_holding(home, secret) == []
    assert files_holding(home, commit)


@pytest.mark.parametrize("name", [name for name in SEEDS if b"totals" in as_bytes(name, SEEDS[name])])
@pytest.mark.parametrize("what", [{"text": "totals"}, {"project": "shop"}], ids=["text", "project"])
def test_no_format_brings_forgotten_text_back(memory, home, tmp_path, name, what):
    path = tmp_path / "source" / name
    path.parent.mkdir(parents=True)
    path.write_bytes(as_bytes(name, SEEDS[name]))
    memory.import_paths(path, "shop")
    assert not memory.forget(**what).is_empty
    (home / "cursors.db").unlink()
    memory.import_paths(path, "shop")
    memory.flush()
    assert files_holding(home, "totals") == []


@pytest.mark.parametrize("door", ["command", "method"])
def test_forgetting_reaches_turns_that_a_hook_has_only_noted(home, tmp_path, cli, door):
    transcript = tmp_path / "s.jsonl"
    transcript.write_bytes(as_bytes(transcript.name, SEEDS["claude.jsonl"]))
    Spool(home).add(Note("claude-code", "Stop", "s", str(tmp_path), str(transcript)))
    if door == "command":
        assert "Forgot 1 turn" in cli("forget", "--text", "totals", "--yes").stdout
    else:
        with Continuity(home) as memory:
            assert memory.forget("totals").turns == 1
    cli("import", transcript)
    assert files_holding(home, "totals") == []


@pytest.fixture
def history(tmp_path):
    return shutil.copytree(Path(continuity.__file__).parent / "demo_history", tmp_path / "history")


def test_a_forgotten_word_is_absent_from_all_that_was_made_of_it(home, history):
    word = "Quokkaberry"
    for path in history.rglob("*.*"):
        path.write_text(path.read_text(encoding="utf-8").replace(" the ", f" the {word}Tree "), encoding="utf-8")
    with Continuity(home, embedder=MODEL) as memory:
        memory.import_paths(history)
        memory.compact(memory.segments()[-1].session_ids[0])
        restored = memory.restore(word)
        DoorAccess(memory).record_served("test", restored.basis, restored.marks, restored.tokens, project=None)
        memory.flush()
        before = memory.status().position
        exact = [record.body.vectors for record in analyses_of(memory, word) if record.body.vectors]
        vectors = [each[:32] for blob in exact for each in (blob, to_small_blob(from_blob(blob, 384)))]
        assert vectors and {"handoffs", "lattices", "overlays"} <= {
            each.split("/")[0] for each in files_holding(home, word)
        }

        memory.forget(word)
        assert files_holding(home, "quokka") == []
        assert [files_holding(home, vector) for vector in vectors[:4]] == [[], [], [], []]

        (home / "cursors.db").unlink()
        assert memory.import_paths(history).new == 0
        memory.replay()
        assert memory.status().pending_analyses == 0
        assert word not in memory.restore(full=True, as_of=before).text + memory.show(f"e{before}").text
        assert files_holding(home, "quokka") == []
        assert memory.verify().ok


def analyses_of(memory, word):
    records = [memory._store.log.at(entry.position) for entry in memory.log()]
    holding = {record.envelope.id for record in records if record.body and word in record.body.content}
    return [record for record in records if json.loads(record.envelope.facts).get("of") in holding]
