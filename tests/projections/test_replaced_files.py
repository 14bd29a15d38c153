"""The databases are deleted, replaced or altered under Continuity. Its files then hold nothing that the log lacks."""

import shutil

import pytest

from continuity import Continuity, ContinuityError
from tests.disk import files_holding, tamper

WORD = "quokkaberry"


def say(memory, text):
    memory.record_turn("s", "user", text)
    memory.save_handoff(f"## WORK\n{text}")
    memory.restore(text)
    memory.flush()


def put_back(backup, home):
    for path in home.glob("log.db*"):
        path.unlink()
    shutil.copy(backup, home / "log.db")


class StoppedError(Exception):
    pass


def stop_midway(done, total):
    if done:
        raise StoppedError


def test_a_rebuild_that_was_cut_short_under_another_log_hides_no_erasure(home, tmp_path, monkeypatch):
    monkeypatch.setattr("continuity.projections.engine.batches._EVENTS", 4)
    memory = Continuity(home)
    say(memory, f"marmalade and {WORD}")
    memory.record_turn("s", "user", "filler")
    memory.backup(tmp_path / "early.db")
    say(memory, "more filler")
    memory.forget("marmalade")
    with pytest.raises(StoppedError):
        memory.replay(progress=stop_midway)
    memory._store.close()
    put_back(tmp_path / "early.db", home)

    with Continuity(home) as memory:
        assert memory.recall("marmalade").hits
        memory.forget(WORD)
        assert files_holding(home, WORD) == []


@pytest.mark.parametrize("change", ["older backup", "older backup, no views", "another log", "no log"])
def test_the_first_read_clears_the_home_of_what_the_log_no_longer_holds(home, tmp_path, change):
    with Continuity(home) as memory, Continuity(tmp_path / "other") as other:
        for each in (memory, other):
            say(each, "plain bread")
        (other if change == "another log" else memory).backup(tmp_path / "copy.db")
        say(memory, WORD)
    put_back(tmp_path / "copy.db", home)
    if change.endswith(("no views", "no log")):
        (home / ("log.db" if change == "no log" else "views.db")).unlink()
    with Continuity(home) as memory:
        memory.status()
        assert files_holding(home, WORD) == []


def test_an_erasure_that_goes_and_comes_back_with_the_backups_is_swept_again(home, tmp_path):
    with Continuity(home) as memory:
        say(memory, WORD)
        memory.backup(tmp_path / "before.db")
        memory.forget(WORD)
        memory.backup(tmp_path / "after.db")
    put_back(tmp_path / "before.db", home)
    with Continuity(home) as memory:
        assert WORD in memory.restore().text
    put_back(tmp_path / "after.db", home)
    with Continuity(home) as memory:
        memory.status()
        assert files_holding(home, WORD) == []


def test_forgetting_what_was_deleted_from_the_log_by_hand_clears_the_projections(home, memory):
    say(memory, WORD)
    tamper(home / "log.db", "PRAGMA secure_delete = ON; DELETE FROM bodies")
    memory.forget(WORD)
    assert memory.recall(WORD).hits == []
    assert [path for path in files_holding(home, WORD) if not path.startswith("log.db")] == []


def test_a_process_whose_log_was_replaced_neither_writes_nor_projects(home, memory, tmp_path):
    memory.backup(tmp_path / "empty.db")
    say(memory, WORD)
    put_back(tmp_path / "empty.db", home)
    with Continuity(home) as other:
        other.record_turn("s", "user", "plain bread")
    for act in (memory.flush, lambda: memory.record_turn("s", "user", "lost")):
        with pytest.raises(ContinuityError, match="replaced while in use"):
            act()
    memory.close()
    assert files_holding(home, WORD) == []
    with Continuity(home) as other:
        assert (other.status().turns, other.verify().ok) == (1, True)


@pytest.mark.parametrize("deleted", ["views.db", "views.db*", "views.db-wal", "views.db-*"])
def test_the_views_can_be_deleted_while_another_process_has_them_open(home, memory, cli, deleted):
    say(memory, WORD)
    for path in home.glob(deleted):
        path.unlink()
    assert WORD in cli("recall", WORD).stdout
    say(memory, "plain bread")
    assert "plain bread" in cli("recall", "bread").stdout
    cli("forget", "--text", WORD, "--yes")
    assert memory.recall(WORD).hits == []
    assert files_holding(home, WORD) == []
    assert memory.verify().problems == []
