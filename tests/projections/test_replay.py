import json
import shutil
import sqlite3
import subprocess
import sys

import pytest

from continuity import Continuity, ContinuityError
from continuity.projections.tables.turns import TurnsProjector

FOLDERS = ("handoffs", "state", "lattices", "overlays")


def files_in(home):
    return {path.relative_to(home): path.read_bytes() for name in FOLDERS for path in (home / name).rglob("*.*")}


def change_views(home, sql):
    with sqlite3.connect(home / "views.db") as db:
        db.execute(sql)
    db.close()


@pytest.fixture
def filled(home):
    """A store that was flushed after each step, so that its projections grew piece by piece."""
    with Continuity(home) as memory:
        for day in range(1, 5):
            at = f"2026-03-0{day}T10:00Z"
            memory.record_turn(f"s{day}", "user", f"Plan step {day} of the kiln", project="pots", timestamp=at)
            memory.flush()
            memory.record_turn(f"s{day}", "assistant", "Fired it.", session_key="kiln", timestamp=at)
            memory.save_handoff(f"# HANDOFF S{day % 3}\n## WORK\nGlaze {day}", project="pots", timestamp=at)
            memory.set_entity(f"kiln {day}", "pots")
            memory.flush()
    return home


def test_everything_comes_back_from_the_log_byte_for_byte(filled):
    """Invariant 1"""
    before = files_in(filled)
    with Continuity(filled) as memory:
        assert memory.replay(check=True).differences == []
        segments = memory.segments()
    for path in filled.iterdir():
        if path.name != "log.db":
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    with Continuity(filled) as memory:
        memory.replay()
        assert files_in(filled) == before and len(before) >= 4
        assert memory.segments() == segments


def test_a_check_names_what_differs_and_a_replay_of_that_projector_mends_it(filled):
    change_views(filled, "UPDATE turns SET content = 'forged'")
    [file] = filled.glob("handoffs/*/HANDOFF_S1.md")
    file.write_text("forged")
    file.with_name("HANDOFF_S2.md").unlink()

    with Continuity(filled) as memory:
        found = memory.replay(check=True).differences
        assert [each.split(":")[0] for each in found] == ["handoff_files", "handoff_files", "turns"]
        assert "S1.md differs" in found[0] and "S2.md is missing" in found[1]
        memory.replay("turns")
        assert len(memory.replay(check=True).differences) == 2
        memory.replay("handoff_files")
        assert memory.replay(check=True).differences == []


def test_a_failed_check_fails_the_command(filled, cli):
    change_views(filled, "DELETE FROM segments")
    assert "identity: segments differs" in cli("replay", "--check", status=1).stdout
    cli("replay")
    assert "Match" in cli("replay", "--check").stdout


def test_an_unknown_projector_lists_the_known_ones(memory):
    with pytest.raises(ContinuityError, match="choose from identity, turns"):
        memory.replay("turn")


def test_a_new_version_rebuilds_by_itself(filled, monkeypatch):
    change_views(filled, "DELETE FROM turns")
    monkeypatch.setattr(TurnsProjector, "version", TurnsProjector.version + 1)
    with Continuity(filled) as memory:
        assert memory.status().turns == 8


@pytest.mark.parametrize("damage", ["table", "database", "garbage", "files"])
def test_missing_output_rebuilds_by_itself(filled, damage):
    before = files_in(filled)
    if damage == "table":
        change_views(filled, "DROP TABLE turns")
    elif damage == "database":
        (filled / "views.db").unlink()
    elif damage == "garbage":
        (filled / "views.db").write_bytes(b"not a database" * 999)
    else:
        shutil.rmtree(filled / "handoffs")
    with Continuity(filled) as memory:
        assert memory.status().turns == 8
    assert files_in(filled) == before


def test_an_unchanged_file_is_not_written_again(filled):
    [file] = filled.glob("handoffs/*/HANDOFF_S2.md")
    written = file.stat().st_ino, file.stat().st_mtime_ns
    with Continuity(filled) as memory:
        memory.save_handoff("# HANDOFF S9\nnew", project="pots")
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == written


def test_another_program_can_rank_with_the_index_file(filled):
    [path] = filled.glob("state/*/warm_restore_index.json")
    index = json.loads(path.read_text())
    assert (index["project"], index["entity"]) == ("pots", "kiln 4")
    assert "kiln" in index["heat"]
    holders = [
        (handoff["derived"], handoff["session"])
        for handoff in index["handoffs"]
        for section in handoff["sections"]
        if section["terms"].get("glaze") and "4" in section["terms"]
    ]
    assert holders == [(False, 1)]
    assert sum(handoff["derived"] for handoff in index["handoffs"]) == 4


def test_a_read_sees_what_another_instance_has_just_acknowledged(home, memory):
    """Invariant 6"""
    assert memory.recall("walrus").hits == []
    with Continuity(home) as other:
        other.record_turn("s", "user", "walrus")
        assert len(memory.recall("walrus").hits) == 1


def test_hostile_ids_name_no_file_outside_the_home(home, memory, tmp_path):
    for key in ("../../x", "CON", "/etc/x", "..", "a\\..\\b"):
        memory.record_turn(key, "user", "hello there", session_key=key, project=key, turn_id=key)
        memory.save_handoff("note", project=key, handoff_id=key)
    memory.flush()
    assert list(tmp_path.iterdir()) == [home]
    assert len(list(home.glob("handoffs/*/HANDOFF_S1.md"))) == 5
    assert not [path for path in home.rglob("*") if path.stem.lower() == "con"]


WRITER = """
import sys
from continuity import Continuity
with Continuity(sys.argv[1]) as memory:
    for index in range(200):
        memory.record_turn(sys.argv[2], "user", str(index))
"""
REPLAYER = """
import sys
from continuity import Continuity
with Continuity(sys.argv[1]) as memory:
    for _ in range(4):
        memory.replay()
        assert memory.replay(check=True).differences == []
"""


def test_eight_writers_and_a_replay_share_a_store_that_does_not_exist_yet(home):
    scripts = [(WRITER, f"writer{index}") for index in range(8)] + [(REPLAYER, "")]
    running = [
        subprocess.Popen([sys.executable, "-c", script, str(home), name], stderr=subprocess.PIPE, text=True)
        for script, name in scripts
    ]
    assert [(process.communicate()[1], process.returncode) for process in running] == [("", 0)] * 9
    with Continuity(home) as memory:
        assert memory.status().turns == 1600
        for _, name in scripts[:8]:
            said = [each.summary for each in memory.log(session_id=name, type="turn_recorded")]
            assert said == [f"user: {index}" for index in range(200)]
        assert memory.replay(check=True).differences == []
