import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from continuity import Continuity
from tests.disk import files_holding, tamper
from tests.service.hosts.agents import run_hook, settle, wait_until, worker_is_running

STOP = {"hook_event_name": "Stop", "session_id": "s1"}


def turns(memory):
    return sum(segment.turns for segment in memory.segments())


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["claude-code"], b""),
        (["claude-code"], b'{"prompt": "kestrel'),
        (["codex"], b'["kestrel"]'),
        (["codex"], b"\xff\xfe\x00kestrel"),
        (["codex"], b"[" * 100_000),
        (["claude-code"], {"hook_event_name": "SessionStart", "session_id": 7, "prompt": "kestrel"}),
        (["claude-code", "--no-such-flag"], STOP),
        (["another-host"], STOP),
        ([], STOP),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_exits_0_in_silence_and_is_logged_without_its_text(home, arguments, stdin):
    assert run_hook(home, *arguments, stdin=stdin) is None
    assert len((home / "hooks.log").read_text().splitlines()) == 1
    assert files_holding(home, "kestrel") == []


def test_an_unknown_flag_before_the_command_is_no_usage_error_either(home, cli):
    assert cli("--no-such-flag", "hook", "codex", stdin="{}").stdout == ""
    assert "--no-such-flag" in (home / "hooks.log").read_text()


def test_hook_is_still_a_word_that_other_commands_take(cli):
    assert "not a mark" in cli("show", "hook", status=1).stderr
    assert "always exits 0" in cli("hook", "--help").stdout


@pytest.mark.parametrize("session", ["../../x", "CON", "\ud83d", "é" * 2000], ids=["dots", "device", "half", "long"])
def test_no_id_or_path_leads_outside_the_spool_or_holds_up_other_sessions(home, claude, recorded, tmp_path, session):
    strange = {"session_id": session, "transcript_path": str(tmp_path), "cwd": str(tmp_path / "gone\ud83d")}
    run_hook(home, "codex", stdin=strange | {"hook_event_name": "SessionStart", "source": "clear"})

    claude().exchange("Lower the ramp.", "Lowered.")

    assert turns(recorded()) == 2
    assert {path.name for path in tmp_path.iterdir()} == {"home", "ferry"}


def test_a_locked_log_keeps_hooks_silent_and_the_turns_arrive_later(home, claude, recorded):
    Continuity(home).close()
    tab = claude()
    with closing(sqlite3.connect(home / "log.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        tab.exchange("Lower the ramp.", "Lowered.")
        family = f"session:{tab.session}"
        assert tab.clear() is None
        tab.exchange("Raise the ramp.", "Raised.")
        assert "took no write" in (home / "hooks.log").read_text()

    segments = recorded().segments(family)
    assert [(segment.reason, segment.turns) for segment in segments] == [("initial", 2), ("reset", 2)]


def test_failing_writes_bring_one_warning_a_failing_doctor_and_then_a_catch_up(home, claude, recorded, cli):
    Continuity(home).close()
    sound = (home / "log.db").read_bytes()
    (home / "log.db").write_bytes(b"not a database" * 1000)
    tab = claude()
    for number in range(3):
        tab.exchange(f"Board kestrel {number}.", "Aboard.")
    wait_until(lambda: not worker_is_running(home), "the worker to give up")

    next_tab = claude()
    [line] = next_tab.start().splitlines()
    assert "continuity doctor" in line
    assert "log.db is damaged" in next_tab.output["systemMessage"]
    assert "restore it from a backup" in cli("doctor", status=1).stdout
    assert files_holding(home, "kestrel") == []

    wait_until(lambda: not worker_is_running(home), "the worker to give up")
    (home / "log.db").write_bytes(sound)
    assert "Board kestrel 2" in next_tab.start()
    assert "systemMessage" not in next_tab.output
    assert turns(recorded()) == 6
    assert "writes fail" not in cli("doctor", status=1).stdout


def test_a_log_that_reads_but_refuses_every_event_is_told_of_from_the_second_start_on(home, claude):
    claude().exchange("Lower the ramp.", "Lowered.")
    settle(home)
    tamper(home / "log.db", "CREATE TRIGGER no BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'refused'); END")

    assert claude().start() is None
    settle(home)
    assert "not recording" in claude().start()


def test_a_first_fault_that_holds_up_nothing_is_only_logged(home, claude):
    home.mkdir()
    (home / "config.toml").write_text("idle_minuets = 3\n")
    assert claude().start() is None
    assert "did you mean 'idle_minutes'" in (home / "hooks.log").read_text()


def test_a_home_that_cannot_be_written_is_told_of_at_the_start_only(home, claude):
    home.write_text("a file where the folder should be")
    tab = claude()
    tab.exchange("Lower the ramp.", "Lowered.")
    assert "not recording" in tab.start()


def test_a_server_that_is_away_keeps_hooks_silent_and_the_turns_arrive_later(
    home, claude, recorded, postgres_url, monkeypatch, tmp_path
):
    monkeypatch.setenv("CONTINUITY_LOG_URL", f"postgresql:///memory?host={tmp_path}")
    tab = claude()
    assert tab.start() is None
    tab.exchange("Lower the ramp.", "Lowered.")
    wait_until(lambda: not worker_is_running(home), "the worker to give up")

    monkeypatch.setenv("CONTINUITY_LOG_URL", postgres_url)
    assert "Lower the ramp" in claude().start()
    assert turns(recorded()) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="process groups")
def test_the_worker_outlives_a_host_that_kills_its_hook_s_group(home, claude, recorded):
    tab = claude()
    tab.user("Lower the ramp.")
    message = f'{{"hook_event_name": "Stop", "session_id": "s1", "transcript_path": "{tab.transcript}"}}'
    hook_then_kill = '"$0" -m continuity --home "$1" hook claude-code; kill -KILL -- -$$'

    done = subprocess.run(
        ["bash", "-c", hook_then_kill, sys.executable, home], input=message.encode(), start_new_session=True
    )

    assert done.returncode == -9
    assert turns(recorded()) == 1


def test_a_transcript_in_no_known_format_is_logged_without_its_text(home, claude):
    tab = claude()
    tab.write({"said": "kestrel"})
    tab.hook("Stop")
    settle(home)
    assert "not in a format" in (home / "hooks.log").read_text()
    assert files_holding(home, "kestrel") == []


def test_the_fault_log_does_not_grow_without_end(home):
    home.mkdir()
    (home / "hooks.log").write_text("2026-03-10T10:00:00+0000 Stop: an old fault\n" * 30_000)
    for _ in range(2):
        run_hook(home, "codex", stdin=b"")
    assert len((home / "hooks.log").read_text().splitlines()) == 1


def test_a_note_that_a_killed_hook_left_half_written_holds_up_nothing(home, claude, recorded):
    tab = claude()
    tab.exchange("Lower the ramp.", "Lowered.")
    settle(home)
    torn = home / "spool" / "waiting" / "1-1.json"
    torn.write_text('{"host": "cla')
    theirs = torn.with_name("2026-03.json")
    theirs.write_text('{"mail": []}')
    for file in (torn, theirs):
        os.utime(file, (0, 0))

    tab.exchange("Raise the ramp.", "Raised.")

    assert turns(recorded()) == 4
    assert not torn.exists()
    assert theirs.exists()
