import json
import os
import subprocess

import pytest
from freezegun import freeze_time

from continuity import ContinuityError
from tests.sources.histories import ClaudeSession, codex_message, codex_rollout, iso, pi_chat, pi_session, write

MENDED = "The pump is mended, and the hose has a new clamp."
PAINTED = "The hull is painted in two coats of dark green."


def talk(memory, session, request, reply, at, **fields):
    memory.record_turn(session, "user", request, timestamp=at, **fields)
    return memory.record_turn(session, "assistant", reply, timestamp=at, **fields)


def ids(sessions):
    return [each.session_id for each in sessions]


def test_work_is_listed_across_projects_and_hosts_newest_first(memory, tmp_path):
    claude = ClaudeSession("in-claude")
    claude.chat("Mend the pump.", f"{MENDED} Shall I order a spare?")
    claude.shared |= {"cwd": "/gone/tidepool/deck", "gitBranch": "pump"}
    claude.chat("Not yet. Check the filter first.", "The filter is clean, so nothing else is due. Shall I close up?")
    claude.save(tmp_path / "in")
    said = [codex_message("user", "Paint the hull."), codex_message("assistant", PAINTED)]
    write(tmp_path / "in/codex.jsonl", codex_rollout(said, "in-codex", start=100, cwd="/gone/yard"))
    write(tmp_path / "in/pi.jsonl", pi_session(pi_chat("Coil the ropes.", "Coiled."), "in-pi", start=200))
    memory.import_paths(tmp_path / "in")

    pi, codex, claude = memory.sessions()
    assert (claude.host, claude.project, claude.branch, claude.turns) == ("claude-code", "/gone/tidepool", "pump", 4)
    assert claude.title == "Mend the pump." and "filter is clean" in claude.outcome
    assert "Shall I close up?" in claude.threads[0] and "Mend the pump." in memory.show(claude.mark).text
    assert (codex.title, codex.outcome, codex.threads) == ("Paint the hull.", PAINTED, [])
    assert [each.resume_command for each in (claude, codex, pi)] == [
        "cd /gone/tidepool && claude --resume in-claude",
        "cd /gone/yard && codex resume in-codex",
        "cd /gone/tidepool && pi --session in-pi",
    ]
    assert ids(memory.sessions("yard")) == ids(memory.sessions(family="in-codex")) == ["in-codex"]
    assert ids(memory.sessions(limit=2)) == ["in-pi", "in-codex"]


def test_a_session_over_several_segments_is_one_entry_as_it_stood_at_the_end_of_the_period(memory):
    first = talk(memory, "long", "Mend the pump.", MENDED, "2026-03-02T10:00")
    talk(memory, "short", "Coil the ropes.", "Coiled.", "2026-03-03T10:00")
    last = talk(memory, "long", "Now paint the hull.", PAINTED, "2026-03-05T10:00")

    long, _ = memory.sessions()
    assert long.segment_keys == [first.segment_key, last.segment_key]
    assert (long.title, long.outcome, long.turns, long.resume_command) == ("Mend the pump.", PAINTED, 4, None)
    assert (long.started_at.day, long.last_turn_at.day) == (2, 5)
    assert ids(memory.sessions(since="2026-03-03", until="2026-03-04")) == ["short"]
    assert memory.sessions(since="2026-03-04") == [long]
    for earlier in ({"until": "2026-03-03"}, {"as_of": "2026-03-03"}, {"as_of": first.position}):
        assert [(each.session_id, each.outcome) for each in memory.sessions(**earlier)] == [("long", MENDED)]
    with freeze_time("2026-03-04T09:00"):
        assert ids(memory.sessions(since="yesterday", until="yesterday")) == ["short"]
    with pytest.raises(ContinuityError, match="swap them"):
        memory.sessions(since="1d", until="2d")


@pytest.mark.parametrize("later", ["2026-03-02T10:00", "2026-03-02T10:05"])
def test_sessions_in_one_segment_each_have_their_own_title_and_outcome(memory, later):
    talk(memory, "one", "Mend the pump.", MENDED, "2026-03-02T10:00", session_key="boat")
    talk(memory, "two", "Paint the hull.", PAINTED, later, session_key="boat")
    assert len(memory.segments()) == 1
    told = [(each.session_id, each.title, each.outcome) for each in memory.sessions()]
    assert told == [("two", "Paint the hull.", PAINTED), ("one", "Mend the pump.", MENDED)]


def test_a_saved_handoff_speaks_for_its_session_until_work_goes_on(memory):
    talk(memory, "one", "Mend the pump.", MENDED, "2026-03-02T10:00")
    note = "# Pump\n## STATE\nIt runs.\n## THREADS\n- [x] Buy a clamp\n- [ ] Test it\n  at sea\n- Pay the yard"
    memory.save_handoff(note, family="one", timestamp="2026-03-02T10:01")
    [saved] = memory.sessions()
    assert (saved.title, saved.outcome, saved.threads) == ("Pump", "It runs.", ["Test it at sea", "Pay the yard"])
    talk(memory, "one", "Paint the hull.", PAINTED, "2026-03-02T10:02")
    assert memory.sessions()[0].outcome == PAINTED


def test_subagents_timers_and_a_lone_clear_are_no_sessions(memory, tmp_path):
    person, cleared = ClaudeSession("person"), ClaudeSession("cleared", start=50, directory="/gone/yard")
    person.chat("Mend the pump.", MENDED)
    cleared.clear()
    helpers = [ClaudeSession(parent, start=20, isSidechain=True, agentId="a") for parent in ("person", "unknown")]
    for number, session in enumerate([person, cleared, *helpers]):
        if session in helpers:
            session.chat("Search the locker.", "The locker holds nothing but old rope and paint.")
        session.save(tmp_path / "in", f"{number}.jsonl")
    beat = pi_session(pi_chat("Read HEARTBEAT.md if it exists.", "HEARTBEAT_OK"), "timer", start=90)
    write(tmp_path / ".openclaw/agents/main/sessions/timer.jsonl", beat)
    memory.import_paths([tmp_path / "in", tmp_path / ".openclaw"])
    assert memory.sql("select distinct session from turns order by 1").rows == [["person"], ["timer"], ["unknown"]]
    assert [(each.session_id, each.outcome, each.turns) for each in memory.sessions()] == [("person", MENDED, 2)]


def test_runs_by_programs_are_counted_and_listed_on_request_or_where_no_person_worked(memory, tmp_path, cli):
    for number, entrypoint in enumerate(["cli", "sdk-ts", "sdk-ts"]):
        session = ClaudeSession(f"s{number}", start=100 * number, entrypoint=entrypoint)
        session.chat("Label this chat.", "Labelled.")
        memory.import_paths(session.save(tmp_path))
    assert ids(memory.sessions(limit=1)) == ["s0"]
    assert [each.automated for each in memory.sessions(automated=True)] == [True, True, False]
    assert ids(memory.sessions(since=iso(50))) == ["s2", "s1"]
    assert "2 runs by programs" in cli("sessions").stderr
    listed = cli("sessions", "--automated", "--limit", 2, "--json")
    assert len(json.loads(listed.stdout)) == 2 and "1 older session" in listed.stderr


def test_forgotten_text_and_sessions_are_gone(memory, tmp_path):
    session = ClaudeSession("one", directory="/gone/kraken", gitBranch="kraken")
    session.chat("Feed the kraken.", "The kraken is fed, and it sleeps under the pier. Wake the kraken?")
    memory.import_paths(session.save(tmp_path), "boat")
    assert "kraken" in memory.sessions()[0].resume_command
    memory.forget("kraken")
    [left] = memory.sessions()
    assert "kraken" not in left.model_dump_json() and left.resume_command == "claude --resume one"
    memory.forget(session_id="one")
    assert memory.sessions() == []


@pytest.mark.skipif(os.name == "nt", reason="it needs sh")
def test_the_printed_command_runs_in_a_shell_whatever_the_folder_is_called(memory, tmp_path, cli):
    folder = tmp_path / 'it\'s $(touch harm) && `touch harm`; "船"'
    folder.mkdir()
    session = ClaudeSession("one", directory=folder)
    session.chat("Mend the pump.", MENDED)
    memory.import_paths(session.save(tmp_path))
    pasted = cli("sessions").stdout.partition("  Resume ")[2]
    script = f'claude() {{ pwd; echo "$@"; }}\n{pasted}'
    done = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == f"{folder}\n--resume one\n" and not list(tmp_path.rglob("harm"))


@pytest.mark.parametrize(
    ("session_id", "directory", "command"),
    [
        ("one", "C:\\src\\my boat", "cd 'C:/src/my boat' && claude --resume one"),
        ("--dangerous", "/gone", None),
        ("one; ls", "/gone", None),
        ("one", "/gone/a\nb", None),
        ("one", "/gone/a\\'; ls; '", None),
        ("one", "C:\\a’; ls", None),
        ("one", "-", None),
    ],
)
def test_there_is_no_command_that_a_shell_or_a_host_could_misread(memory, tmp_path, session_id, directory, command):
    session = ClaudeSession(session_id, directory=directory)
    session.chat("Mend the pump.", MENDED)
    memory.import_paths(session.save(tmp_path, "one.jsonl"), "boat")
    assert [each.resume_command for each in memory.sessions()] == [command]
