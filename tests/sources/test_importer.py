import json
import shutil
import subprocess
import tracemalloc
from pathlib import Path

import pytest

from continuity import Continuity, ContinuityError
from continuity.api.writing.importing import import_transcript, source_lags
from continuity.sources.parsing import json_lines, transcripts
from tests.sources.histories import (
    DIRECTORY,
    ClaudeSession,
    append,
    codex_message,
    codex_rollout,
    head,
    iso,
    pi_chat,
    pi_message,
    pi_session,
    texts,
    turns,
    write,
)


@pytest.fixture
def session():
    return ClaudeSession()


@pytest.fixture
def parsed_lines(monkeypatch):
    seen = []
    monkeypatch.setattr(transcripts, "parse_line", lambda line: seen.append(line) or json_lines.parse_line(line))
    return seen


def numbered(count):
    return [f"turn {number}" for number in range(count)]


def test_the_hook_and_the_import_are_one_path(memory, session, tmp_path):
    session.chat(*numbered(50))
    memory.import_paths(session.save(tmp_path))
    session.chat("turn 50", "turn 51")
    import_transcript(memory._store, session.save(tmp_path))
    position = head(memory)
    report = memory.import_paths([session.save(tmp_path), session.save(tmp_path, "copy.jsonl")])
    assert (texts(memory), head(memory)) == (numbered(52), position)
    assert (report.new, report.known) == (0, 104)


def eleven_oks():
    session = ClaudeSession()
    for _ in range(11):
        session.user("ok")
    own = [{"session_id": "s", "role": "user", "content": "ok", "timestamp": iso(number)} for number in range(11)]
    codex = codex_rollout([codex_message("user", "ok")] * 11)
    pi = pi_session([pi_message("user", "ok")] * 11)
    return {"claude": ([], session.records), "own": ([], own), "codex": (codex[:1], codex[1:]), "pi": (pi[:1], pi[1:])}


@pytest.mark.parametrize("host", eleven_oks())
def test_a_file_rewritten_shorter_adds_only_its_new_ok(memory, tmp_path, host):
    header, oks = eleven_oks()[host]
    memory.import_paths(write(tmp_path / "s.jsonl", header + oks[:10]))
    memory.import_paths(write(tmp_path / "s.jsonl", header + oks[7:]))
    assert texts(memory) == ["ok"] * 11


def test_good_lines_land_and_the_rest_are_reported(memory, session, tmp_path):
    session.chat("one", "two", "three")
    first, second, third = (json.dumps(record) for record in session.records)
    folder = tmp_path / "in"
    folder.mkdir()
    (folder / "empty.jsonl").touch()
    path = folder / "s.jsonl"
    path.write_text(f'not json\n{first}\n{{"type": "hologram"}}\n[1]\n{second}\n{third[:40]}')
    path.chmod(0o444)
    report = memory.import_paths(folder)

    assert (report.new, report.skipped, report.ignored_files, report.errors) == (2, 4, 1, ())
    assert sorted(line.removeprefix(f"{path}, ")[:20] for line in report.warnings) == [
        "line 1: not valid JS",
        "line 3: unknown reco",
        "line 4: not a JSON o",
        "line 6: the last lin",
    ]
    path.chmod(0o644)
    with path.open("a") as file:
        file.write(third[40:])
    assert memory.import_paths(folder).skipped == 3
    assert texts(memory) == ["one", "two", "three"]


def test_messages_that_all_fail_to_be_read_are_a_warning(memory, session, tmp_path):
    for _ in range(30):
        session.user(42)
    warnings = memory.import_paths(session.save(tmp_path)).warnings
    assert "nothing in it could be read" in warnings[0]
    assert (len(warnings), warnings[-1].endswith("and 20 more faults")) == (12, True)


def test_a_new_kind_of_block_is_reported_for_every_host(memory, session, tmp_path):
    block = {"type": "prose", "body": "hello"}
    session.assistant(block)
    message = {"type": "message", "role": "user", "content": [block]}
    hosts = (session.records, codex_rollout([message]), pi_session([{"type": "message", "message": message}]))
    for number, records in enumerate(hosts):
        warnings = memory.import_paths(write(tmp_path / f"{number}.jsonl", records)).warnings
        assert warnings[-1].endswith("unknown block type 'prose'")


def test_bulk_is_cut_with_a_marker_and_the_decision_ranks_first(memory, session, tmp_path):
    image = {"type": "image", "source": {"type": "base64", "data": "QUJD" * 750_000}}
    session.user([image, {"type": "text", "text": "see the trace"}])
    session.call("Bash", {"command": "cat queue.log"})
    session.result("queue worker polled\n" * 1_000_000)
    session.assistant("We decided on pg-boss for the queue.")
    for _ in range(250):
        session.chat("Read HEARTBEAT.md if it exists. Check the queue.", "HEARTBEAT_OK")
    path = session.save(tmp_path)
    tracemalloc.start()
    memory.import_paths(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    prompt, reply, *_ = turns(memory)
    assert "[image not stored]" in prompt.content
    assert len(reply.tools[0].output) <= 4000 and "cut" in reply.tools[0].output
    assert len(turns(memory, "kind = 'heartbeat'")) == 500
    assert peak < 16 * path.stat().st_size
    assert "pg-boss" in min(memory.recall("what was decided for the queue").hits, key=lambda hit: hit.rank).content


def test_an_overlong_turn_is_cut_and_an_overlong_line_is_skipped(memory, session, tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_LINE", 3 << 20)
    session.chat("word " * 500_000, "x" * (4 << 20), "after")
    report = memory.import_paths(session.save(tmp_path))
    long, after = texts(memory)
    assert (len(long) <= 2_000_000, "cut" in long, after) == (True, True, "after")
    assert "line 2: 4 MB is over the limit" in report.warnings[0]


def test_checkouts_of_one_repository_are_one_project(memory, tmp_path):
    ours, theirs = tmp_path / "a" / "app", tmp_path / "b" / "app"
    for root in (ours, theirs):
        (root / "src").mkdir(parents=True)
        git = ["git", "-C", root, "-c", "user.name=t", "-c", "user.email=t@example.org"]
        subprocess.run([*git, "init", "-q"], check=True)
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", str(root)], check=True)
    subprocess.run(["git", "-C", ours, "worktree", "add", "-q", tmp_path / "tree"], check=True)
    (tmp_path / "link").symlink_to(ours)
    places = (ours, ours / "src", ours / "removed", tmp_path / "tree", tmp_path / "link", theirs, tmp_path / "gone")
    for number, directory in enumerate(places):
        session = ClaudeSession(f"s{number}", number * 10, directory)
        session.user("hello")
        session.user("from somewhere else", cwd="/")
        session.save(tmp_path / "in")
    assert len(memory.import_paths(tmp_path / "in").projects) == 3
    assert len({turn.project for turn in turns(memory)[:10]}) == 1


def test_broken_characters_are_cleaned_and_cost_no_turn(memory, tmp_path):
    session = ClaudeSession(directory="/gone/nul\0half\ud83d")
    session.chat("before", "half \ud83d, nul \0", "BYTES here", "after")
    path = session.save(tmp_path)
    path.write_bytes(path.read_bytes().replace(b"BYTES", b"bad \xff\xfe\x00"))
    report = memory.import_paths(path)
    before, escapes, damaged, after = texts(memory)
    assert (before, escapes, after, report.skipped) == ("before", "half \ufffd, nul \ufffd", "after", 0)
    assert damaged.startswith("bad ") and damaged.endswith("\ufffd here")


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-le", "\n")])
def test_a_transcript_as_windows_saves_it_gives_the_same_turns(memory, session, tmp_path, encoding, newline):
    session.chat("用户 one", "two")
    path = tmp_path / "s.txt"
    for count in (1, 2):
        lines = "".join(json.dumps(record, ensure_ascii=False) + "\n\n" for record in session.records[:count])
        path.write_text(lines, encoding=encoding, newline=newline)
        assert memory.import_paths(path).skipped == 0
    assert texts(memory) == ["用户 one", "two"]


def test_a_transcript_that_starts_with_the_nuls_of_a_crash_is_read(memory, session, tmp_path):
    session.chat("one", "two")
    (tmp_path / "s.jsonl").write_bytes(bytes(64) + "\n".join(map(json.dumps, session.records)).encode())
    assert memory.import_paths(tmp_path / "s.jsonl").new == 2


def test_lines_may_end_in_a_bare_carriage_return(memory, session, tmp_path):
    session.chat("one", "two")
    (tmp_path / "s.jsonl").write_text("\r".join(map(json.dumps, session.records)), newline="")
    assert memory.import_paths(tmp_path / "s.jsonl").new == 2


def test_a_json_array_is_refused_with_the_remedy(memory, session, tmp_path):
    session.chat("one", "two")
    (tmp_path / "s.json").write_text(json.dumps(session.records))
    with pytest.raises(ContinuityError, match="one object a line"):
        memory.import_paths(tmp_path / "s.json")


def test_only_the_new_part_of_a_transcript_is_read(memory, session, tmp_path, parsed_lines):
    session.chat(*numbered(400))
    path = session.save(tmp_path)
    import_transcript(memory._store, path)
    parsed_lines.clear()
    assert import_transcript(memory._store, path).known == 400
    assert not parsed_lines
    session.user("one more")
    append(path, session.records[-1:])
    tally = import_transcript(memory._store, path)
    assert (tally.new, tally.known, len(parsed_lines)) == (1, 400, 2)


def test_a_long_catch_up_stops_at_its_deadline_and_goes_on(memory, session, tmp_path, monkeypatch, parsed_lines):
    monkeypatch.setattr(transcripts, "_CHECKPOINT_BYTES", 10_000)
    session.chat(*numbered(200))
    path = session.save(tmp_path)
    calls = 1
    while not import_transcript(memory._store, path, seconds=0).finished:
        calls += 1
    assert calls > 3
    assert texts(memory) == numbered(200)
    assert len(parsed_lines) <= 200 + calls


def test_a_cursor_is_not_trusted_once_a_backup_is_restored(home, session, tmp_path):
    with Continuity(home) as memory:
        memory.record_turn("other", "user", "early")
    shutil.copy(home / "log.db", tmp_path / "backup.db")
    session.chat("one", "two")
    path = session.save(tmp_path)
    with Continuity(home) as memory:
        memory.import_paths(path)
    shutil.copy(tmp_path / "backup.db", home / "log.db")
    with Continuity(home) as memory:
        memory.record_turns([{"session_id": "other", "role": "user", "content": text} for text in numbered(9)])
        assert memory.import_paths(path).new == 2


def test_cursors_hold_no_text_and_may_be_damaged(home, memory, session, tmp_path):
    session.chat("zebrafish", "zebrafish too")
    path = session.save(tmp_path)
    memory.import_paths(path)
    assert b"zebrafish" not in (home / "cursors.db").read_bytes()
    (home / "cursors.db").write_bytes(b"rubble" * 1000)
    report = memory.import_paths(path)
    assert (report.new, report.known) == (0, 2)


def test_with_no_path_it_finds_what_the_hosts_keep(memory, session, monkeypatch, tmp_path):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    user = Path.home()
    session.user("in claude")
    path = session.save(user / ".claude" / "projects" / "-gone-tidepool")
    write(
        tmp_path / "codex" / "sessions" / "2025" / "rollout-1.jsonl", codex_rollout([codex_message("user", "in codex")])
    )
    write(user / ".pi" / "agent" / "sessions" / "x" / "p.jsonl", pi_session(pi_chat("in pi")))
    write(user / ".openclaw" / "agents" / "main" / "sessions" / "o.jsonl", pi_session(pi_chat("in openclaw"), "o"))
    assert [lag.files_behind for lag in source_lags(memory._store)] == [1, 1, 1, 1]
    assert memory.import_paths().formats == {"claude-code": 1, "codex": 1, "pi": 1, "openclaw": 1}

    append(path, [{"type": "hologram"}])
    assert [lag.bytes_behind > 0 for lag in source_lags(memory._store)] == [True, False, False, False]
    memory.import_paths()
    assert [(lag.files_behind, lag.unread_records) for lag in source_lags(memory._store)][:2] == [(0, 1), (0, 0)]


@pytest.mark.parametrize("entry", ["tidepool", DIRECTORY, "/gone"])
def test_an_excluded_project_is_left_out_until_it_no_longer_is(home, session, tmp_path, entry):
    session.user("private")
    path = session.save(tmp_path)
    with Continuity(home, excluded_projects=[entry]) as memory:
        assert "excluded_projects" in memory.import_paths(path).warnings[0]
        assert head(memory) == 0
    with Continuity(home, excluded_projects=["/gone/tide"]) as memory:
        assert memory.import_paths(path).new == 1


def test_a_path_that_cannot_be_imported_is_named_and_the_others_land(cli, memory, session, tmp_path):
    session.chat("one", "two")
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    done = cli("import", "missing.jsonl", "table.csv", session.save(tmp_path), status=1)
    assert [line.split()[0].rstrip(":") for line in done.stderr.splitlines()] == ["missing.jsonl", "table.csv"]
    assert DIRECTORY in done.stdout
    assert "2 new, 0 known, 0 skipped" in done.stdout
    with pytest.raises(ContinuityError, match=r"missing\.jsonl does not exist"):
        memory.import_paths(tmp_path / "missing.jsonl")


def test_the_stores_own_files_are_never_imported(memory, tmp_path):
    memory.save_handoff("# HANDOFF S1 — Tidepool\n## WORK\nDone.")
    memory.flush()
    assert list(tmp_path.rglob("HANDOFF_S1.md"))
    assert memory.import_paths(tmp_path).formats == {}
