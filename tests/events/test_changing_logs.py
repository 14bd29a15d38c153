"""Migrations and refolding, on a kept store's events and on both back ends."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from continuity import Continuity, ContinuityError
from continuity.api.opening import open_log
from continuity.commands.maintenance.copy import copy_verbatim
from continuity.commands.state import ModelHead, State
from continuity.events import migrations
from continuity.events.backends.sqlite_log import SqliteLog
from continuity.events.envelope import known_payload
from continuity.events.log import Selection
from continuity.settings import Settings
from tests.events import later_release
from tests.kept_stores.make import FOLDER, contents_of
from tests.kept_stores.test_kept_stores import KEPT, expected_in

STORE = FOLDER / "0.1.0.db"
EVENTS = len(expected_in(STORE)["events"])


@pytest.fixture
def old_log(home, log_url, tmp_path, monkeypatch):
    """Fills the log with a kept store, and gives a way to query it that does not open it as the product would."""
    monkeypatch.setenv("CONTINUITY_LOG_URL", log_url or "")
    home.mkdir()
    shutil.copy(STORE, (tmp_path if log_url else home) / "log.db")
    with closing(open_log(home, Settings(log_url=log_url))) as log:
        if log_url:
            with closing(SqliteLog(tmp_path / "log.db")) as kept:
                copy_verbatim(log, kept.salt, lambda: kept.scan(Selection()))
        yield log


@pytest.fixture
def refuse_writes(log_url, administer):
    """Make the database turn down any change to `meta` or `heads`, and return the cure."""
    if log_url:
        rules = [f"t ON {table}" for table in ("meta", "heads")]
        make = "CREATE TRIGGER t BEFORE INSERT OR UPDATE ON {} EXECUTE FUNCTION refuse_change();"
    else:
        rules = ["t_meta", "t_heads"]
        make = "CREATE TRIGGER t_{0} BEFORE INSERT ON {0} BEGIN SELECT RAISE(ABORT, 'no room'); END;"

    def refuse():
        administer(make.format("meta") + make.format("heads"))
        return lambda: administer("".join(f"DROP TRIGGER {rule};" for rule in rules))

    return refuse


def open_together(home, change, count, fate="lives"):
    """How many of the processes made the change, and how each ended."""
    command = [sys.executable, later_release.__file__, home, change, fate]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    openers = [subprocess.Popen(command, **pipes) for _ in range(count)]
    assert [each.stdout.readline() for each in openers] == ["ready\n"] * count
    for each in openers:
        each.stdin.close()
    return sum(each.stdout.read().count("changed") for each in openers), [each.wait() for each in openers]


def rows_of(log):
    return dict(log._query("SELECT key, state FROM heads"))


def schema_of(path):
    with closing(SqliteLog(path)), closing(sqlite3.connect(path)) as db:
        named = db.execute("SELECT type, name FROM sqlite_schema WHERE tbl_name != '_sqlite_migrations'").fetchall()
        return {each: db.execute("SELECT * FROM pragma_table_info(?)", each[1:]).fetchall() for each in named}


@pytest.mark.parametrize("store", KEPT, ids=lambda path: path.stem)
def test_the_steps_lead_a_kept_store_to_the_tables_of_a_new_one(store, tmp_path):
    assert schema_of(shutil.copy(store, tmp_path / "kept.db")) == schema_of(tmp_path / "new.db")


def test_each_step_that_is_due_runs_once_and_in_order(old_log, home, monkeypatch):
    for number, step in later_release.STEPS.items():
        monkeypatch.setitem(migrations.STEPS, number, step)
        with Continuity(home) as memory:
            assert contents_of(memory) == expected_in(STORE)
        assert old_log._format() == number
    assert old_log._query("SELECT count(kind), count(DISTINCT event) FROM labels") == [(EVENTS, EVENTS)]


def test_a_step_that_fails_undoes_those_before_it(old_log, home, monkeypatch):
    broken = migrations.Step(lambda db: db.execute("DROP TABLE absent"), "DROP TABLE absent")
    monkeypatch.setattr(migrations, "STEPS", later_release.STEPS | {3: broken})
    with pytest.raises(ContinuityError, match=r"has format 1 and could not be brought to 3: .*absent"):
        Continuity(home)
    assert old_log._format() == 1
    with pytest.raises(ContinuityError, match="labels"):
        old_log._query("SELECT * FROM labels")


@pytest.mark.skipif(os.name != "posix", reason="it needs SIGKILL")
@pytest.mark.parametrize("change", ["format", "heads"])
def test_a_kill_changes_nothing_and_of_several_openers_one_makes_the_change(old_log, home, monkeypatch, change):
    before = rows_of(old_log)
    assert open_together(home, change, 1, "killed") == (1, [-9])
    assert (old_log._format(), old_log.heads_version(), rows_of(old_log)) == (1, 1, before)

    assert open_together(home, change, 3) == (1, [0, 0, 0])
    if change == "format":
        monkeypatch.setattr(migrations, "STEPS", later_release.STEPS)
    else:
        later_release.with_other_heads(monkeypatch.setattr)
    assert (old_log._format(), old_log.heads_version()) == ((3, 1) if change == "format" else (1, 2))
    with Continuity(home) as memory:
        assert memory.verify(expected_in(STORE)["head"]).problems == []


def test_a_process_that_was_running_before_a_migration_writes_no_more(old_log, home, monkeypatch):
    with Continuity(home) as running:
        running.record_turn("s2", "user", "Before.")
        with monkeypatch.context() as later:
            later.setattr(migrations, "STEPS", later_release.STEPS)
            Continuity(home).close()
        with pytest.raises(ContinuityError, match="has format 3 and this Continuity knows 1; upgrade"):
            running.record_turn("s2", "user", "After.")


def test_neither_a_new_store_nor_a_kept_one_loads_sqlite_utils(tmp_path):
    shutil.copy(STORE, tmp_path / "log.db")
    script = """if True:
        import sys, continuity
        for home in sys.argv[1:]:
            with continuity.Continuity(home) as memory:
                memory.record_turn("s", "user", "Hello.")
        assert "sqlite_utils" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script, tmp_path, tmp_path / "new"], check=True)


def test_missing_rows_are_folded_again_even_under_a_running_process(old_log, home, administer):
    before = rows_of(old_log)
    administer("DELETE FROM heads")
    with Continuity(home) as memory:
        assert rows_of(old_log) == before
        administer("DELETE FROM heads")
        assert memory.record_turn("s2", "user", "Still the same work.").family_key == "garden"
        assert memory.verify().problems == []


def test_rows_of_another_version_are_replaced_whole(old_log, home, administer):
    before = rows_of(old_log)
    administer("UPDATE heads SET state = '[]'; INSERT INTO heads VALUES ('OtherHead:x', '[]')")
    administer("INSERT INTO meta VALUES ('heads_version', '7')")
    Continuity(home).close()
    assert (old_log.heads_version(), rows_of(old_log)) == (1, before)


def test_a_log_that_takes_no_writes_is_read_by_rows_in_memory(old_log, home, administer, refuse_writes):
    administer("DELETE FROM heads")
    cure = refuse_writes()
    with Continuity(home) as memory:
        assert contents_of(memory) == expected_in(STORE)
        assert State("", memory._store.log.head).get(ModelHead, "own") == (2,)
        with pytest.raises(ContinuityError, match="cannot use"):
            memory.record_turn("s2", "user", "Too early.")
        assert (rows_of(old_log), old_log.tip().position) == ({}, EVENTS)
        cure()
        assert memory.record_turn("s2", "user", "Now.").family_key == "garden"
        assert memory.verify().problems == []


def test_two_releases_that_share_a_log_each_decide_by_their_own_rows(old_log, home, monkeypatch):
    vector = {"embedding": [1.0, 0.0], "embedding_model": "own"}
    with Continuity(home) as running:
        running.record_turn("s2", "user", "One.")
        with monkeypatch.context() as later:
            later_release.with_other_heads(later.setattr)
            Continuity(home).close()
        assert old_log.head("ModelHead:own") == '[2,"float32"]'
        assert running.record_turn("s2", "user", "Two.", **vector).family_key == "garden"
        assert running.verify().problems == []


def test_a_release_that_knows_no_heads_version_is_stopped_and_its_last_write_is_folded_in(
    old_log, home, monkeypatch, administer
):
    later_release.with_other_heads(monkeypatch.setattr)
    with Continuity(home) as memory:
        with pytest.raises(ContinuityError, match="newer Continuity"):  # what 0.1.0 and 0.2.0 ask before they write
            for name, version in State("", old_log.head).log_head.versions.items():
                known_payload(name, version)
        # One that is running asks only once another has appended. It leaves its own rows, and no position.
        administer("UPDATE heads SET state = '[2]' WHERE key = 'ModelHead:own'")
        administer(f"UPDATE heads SET state = '[{EVENTS - 1}]' WHERE key = 'PositionHead:'")
        memory.record_turn("s2", "user", "Two.", embedding=[1.0, 0.0], embedding_model="own")
        assert memory.verify().problems == []
