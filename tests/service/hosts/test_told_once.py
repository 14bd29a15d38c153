"""A session hears nothing that it still holds, however often it starts and however often the hooks are registered."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from continuity.api.door_access import DoorAccess
from continuity.capture.spool import Note, Spool
from continuity.hosts.hooks.told import answer_key
from tests.service.hosts.agents import run_hook, settle


def at_once(tab, event, **fields):
    """The answers of three registrations of the hook, which the host runs side by side."""
    common = {"session_id": tab.session, "transcript_path": str(tab.transcript), "cwd": str(tab.folder)}
    message = common | {"hook_event_name": event} | fields
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda _: run_hook(tab.home, tab.host, stdin=message), range(3))
    return [answer["hookSpecificOutput"]["additionalContext"] for answer in answers if answer]


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_replayed_conversation_is_told_nothing(request, host, recorded):
    open_tab = request.getfixturevalue(host)
    open_tab().exchange("Add porridge to the menu.", "Done.")
    tab = open_tab()
    assert "porridge" in tab.start()

    for _ in range(2):
        tab.exchange("Lower the ramp.", "Done.")
        assert tab.start("resume") is None
    assert open_tab().start("fork") is None
    assert len(recorded().log(type="restore_served")) == 1


def test_a_compaction_that_got_no_restore_gets_one_at_the_next_resume_only(codex):
    tab = codex()
    tab.exchange("Lower the ramp.", "Done.")
    tab.compact()
    assert "Lower the ramp" in tab.start("compact")
    tab.exchange("Sound the horn.", "Done.")
    tab.compact()

    assert "Sound the horn" in tab.start("resume")
    tab.exchange("Cast off.", "Done.")
    assert tab.start("resume") is None


@pytest.mark.parametrize(("compacted", "expected"), [(False, "porridge"), (True, "Lower the ramp")])
def test_a_rewind_is_given_a_restore_only_if_it_took_the_last_one_away(codex, compacted, expected):
    codex().exchange("Add porridge to the menu.", "Done.")
    tab = codex()
    tab.start()
    if compacted:
        tab.exchange("Lower the ramp.", "Done.")
        tab.compact()
        tab.start("compact")
    tab.exchange("Drop the ledger table.", "Done.")
    tab.exchange("Drop the crew table.", "Done.")
    rewind = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}

    tab.write(rewind)
    assert tab.start("resume") is None
    tab.write(rewind)
    restore = tab.start("resume")

    assert expected in restore
    assert "Drop the" not in restore
    tab.exchange("Keep the tables.", "Kept.")
    assert tab.start("resume") is None


def test_a_restore_that_came_before_its_compaction_was_written_counts(claude):
    tab = claude()
    tab.exchange("Lower the ramp.", "Done.")
    assert "Lower the ramp" in tab.start("compact")
    tab.record("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=tab.last)
    tab.user("The work so far, in short.", isCompactSummary=True)

    assert tab.start("resume") is None


def test_each_of_two_compactions_in_a_row_gets_its_restore(claude):
    tab = claude()
    tab.exchange("Lower the ramp.", "Done.")
    assert "Lower the ramp" in tab.compact()
    assert "Lower the ramp" in tab.compact()


@pytest.mark.parametrize("source", ["startup", "compact"])
def test_hooks_that_are_registered_several_times_give_one_restore(home, codex, source):
    earlier = codex()
    earlier.exchange("Lower the ramp.", "Done.")
    settle(home)
    tab = earlier if source == "compact" else codex()

    [restore] = at_once(tab, "SessionStart", source=source)

    assert "Lower the ramp" in restore
    assert tab.start(source) is None  # one more, which the host ran after the others


def test_of_two_hooks_that_both_found_a_start_unanswered_the_log_takes_one(memory):
    access = DoorAccess(memory)
    keys = [answer_key(access.log, Note("codex", "SessionStart", "s1", "/ferry")) for _ in range(2)]

    facts = "SessionStart:startup", "recency", [], 10
    firsts = [access.record_served(*facts, project=None, session_id="s1", key=key) for key in keys]

    assert firsts == [True, False]


def test_a_prompt_gets_its_context_once(home, claude):
    claude().exchange("The stern ramp takes grade 46 oil.", "Noted.")
    settle(home)
    (home / "config.toml").write_text("inject_on_prompt = true\n")

    [context] = at_once(claude(), "UserPromptSubmit", prompt="Stern ramp oil grade?")

    assert "grade 46" in context


def test_a_clear_that_is_heard_twice_resets_its_own_tab_once(home, claude, recorded):
    mine, other = claude(), claude()
    family = f"session:{mine.session}"
    mine.exchange("Lower the ramp.", "Done.")
    other.exchange("Add porridge.", "Done.")

    assert mine.clear()
    assert mine.start("clear") is None

    assert [segment.reason for segment in recorded().segments(family)] == ["initial", "reset"]
    [start] = [note for note in Spool(home).heard().values() if note.session == mine.session]
    assert f"session:{start.continues}" == family
