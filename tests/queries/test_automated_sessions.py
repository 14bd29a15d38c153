"""Sessions that a program ran can be found, and do not pass for a person's latest work."""

import pytest

from continuity import Continuity
from tests.sources.histories import ClaudeSession, codex_message, codex_rollout, events, write

LABEL = "Label this chat."


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "transcripts"


def person(folder):
    session = ClaudeSession("person", entrypoint="cli")
    session.chat("Move the invoices.", "Refunds remain to be moved.")
    session.save(folder)


def run(folder, number=0, entrypoint="sdk-ts"):
    session = ClaudeSession(f"run{number}", start=100 + 10 * number, entrypoint=entrypoint)
    session.chat(LABEL, f"Title number {number}.")
    session.save(folder)
    return session


def lead(memory, **arguments):
    return memory.restore(**arguments).text.partition("## OTHER WORK")[0]


@pytest.mark.parametrize("arguments", [{}, {"branch": "main"}, {"after": "compaction"}])
def test_a_persons_work_leads_however_many_runs_follow(memory, folder, arguments):
    person(folder)
    for number in range(8):
        run(folder, number)
    answer = codex_message("assistant", "A title.")
    write(
        folder / "codex.jsonl",
        codex_rollout([codex_message("user", LABEL), answer], start=500, originator="codex_sdk_ts"),
    )
    memory.import_paths(folder)

    assert "Refunds remain" in lead(memory, **arguments)
    assert LABEL not in lead(memory, **arguments)
    assert memory.restore(**arguments).text.count(LABEL) <= 1
    assert "Title number 3." in memory.recall("title number 3").text


def test_a_run_gets_its_own_state_back(memory, folder):
    person(folder)
    run(folder, entrypoint="sdk-cli")
    memory.import_paths(folder)
    assert "Title number 0." in lead(memory, family="run0", after="compaction")
    assert "Title number 0." in lead(memory, family="run0")


def test_runs_lead_where_no_person_has_worked(memory, folder):
    run(folder)
    memory.import_paths(folder)
    assert "Title number 0." in lead(memory)


@pytest.mark.parametrize("marks", [{"entrypoint": "cli"}, {"origin": {"kind": "human"}}])
def test_a_run_that_a_person_types_into_is_theirs(memory, folder, marks):
    person(folder)
    session = run(folder)
    for _ in range(3):
        session.user("Now rename the chats.", **marks)
        session.assistant("They are renamed.")
    session.save(folder)
    memory.import_paths(folder)
    assert "They are renamed." in lead(memory)
    assert len(events(memory, "runtime_session_changed")) == 3


def test_a_merge_keeps_them_apart(memory, folder, tmp_path):
    person(folder)
    run(folder)
    memory.import_paths(folder)
    memory.export(tmp_path / "log.jsonl")
    with Continuity(tmp_path / "other", embedder="none") as other:
        other.record_turn("elsewhere", "user", "Hello.", timestamp="2020-01-01T00:00:00Z")
        other.import_paths(tmp_path / "log.jsonl")
        assert "Refunds remain" in lead(other)
