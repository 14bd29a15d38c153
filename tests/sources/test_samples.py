"""Real transcripts, checked against a count made without the readers."""

import json

import pytest

from continuity import Continuity
from continuity.projections.tables.turns import NOT_ABANDONED
from tests.sources.histories import followed, head, texts, turns

MACHINE_OPENINGS = ("<", "[Request interrupted", "Caveat:", "# AGENTS.md")


def typed_prompts(path):
    for record in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        message = record.get("message") or record.get("payload") or {}
        if message.get("role") != "user" or any(map(record.get, ("isMeta", "isSidechain", "isCompactSummary"))):
            continue
        content = message["content"]
        blocks = [content] if isinstance(content, str) else [block.get("text", "") for block in content]
        typed = [block.strip() for block in blocks if block and not block.startswith(MACHINE_OPENINGS)]
        if typed:
            yield "\n\n".join(typed).split("## My request for Codex:")[-1].strip().replace("\r\n", "\n")


def test_every_prompt_is_kept_and_nothing_else_is_taken_for_one(memory, samples):
    folders = [samples / name for name in ("claude-code", "codex", "pi")]
    report = memory.import_paths(folders)
    expected = [prompt for folder in folders for path in folder.rglob("*.jsonl") for prompt in typed_prompts(path)]
    stored = texts(memory, "role = 'user' AND kind = 'message'")
    assert sorted(text.replace("[image not stored]", "").strip() for text in stored) == sorted(expected)
    assert (report.skipped, report.warnings) == (0, ())
    abandoned = turns(memory, f"role = 'user' AND NOT {NOT_ABANDONED}")
    assert [turn.session[:8] for turn in abandoned] == ["03eb5929"] * 3
    assert texts(memory, "kind = 'rejection'") == ["use pnpm"]
    assert len(texts(memory, "kind = 'answer'")) == 3


def test_a_second_import_appends_nothing_even_without_cursors(home, memory, samples):
    first = memory.import_paths(samples)
    position = head(memory)
    (home / "cursors.db").unlink()
    assert memory.import_paths(samples).known == memory.import_paths(samples).known == first.new + first.known
    assert head(memory) == position


@pytest.mark.parametrize(
    "name",
    [
        "claude-code/JSSoundRecorder/7acd37a8-2745-4b58-a8a9-46164b22ad9e.jsonl",
        "claude-code/claude-code-log-sample/71c9afe9-d9cc-4583-86b3-e62ba682b83a.jsonl",
        "codex/ai-sessions/codex-pomodor-timer.jsonl",
        "shape-only/pi-small.jsonl",
    ],
)
def test_a_file_imported_as_it_grows_gives_the_turns_of_the_whole(tmp_path, samples, name):
    def outcome(memory):
        return [turn._replace(position=0, origin=0) for turn in turns(memory)], followed(memory)

    growing = tmp_path / "growing.jsonl"
    with Continuity(tmp_path / "a") as by_line, Continuity(tmp_path / "b") as whole:
        for line in (samples / name).read_bytes().splitlines(keepends=True):
            with growing.open("ab") as file:
                file.write(line)
            by_line.import_paths(growing)
        whole.import_paths(growing)
        assert turns(whole)
        assert outcome(by_line) == outcome(whole)
