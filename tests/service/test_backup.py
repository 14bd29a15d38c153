import shutil
import subprocess
import sys

import pytest

from continuity import Continuity, ContinuityError
from tests.disk import files_holding, tamper

WRITER = """
import itertools, sys
from continuity import Continuity
memory = Continuity(sys.argv[1])
for number in itertools.count():
    memory.record_turns({"session_id": "s", "role": "user", "content": f"{number} {half}"} for half in "ab")
    if number == 20:
        print("under way", flush=True)
"""


def test_a_copy_made_during_writes_is_a_whole_home(memory, home, tmp_path):
    with subprocess.Popen([sys.executable, "-c", WRITER, home], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            copy = memory.backup(tmp_path / "copy")
        finally:
            writer.kill()
    with Continuity(copy.path) as restored:
        assert restored.verify(copy.head).ok
        turns = sum(segment.turns for segment in restored.segments())
    assert turns >= 42 and turns % 2 == 0
    assert memory.verify(copy.head).ok


def test_a_copy_put_back_over_a_later_home_restores_it(home, tmp_path, cli):
    with Continuity(home) as memory:
        memory.record_turn("s", "user", "early", turn_id="1")
        memory.save_handoff("## WORK\nearly notes")
    cli("backup", tmp_path / "monday.db")
    with Continuity(home) as memory:
        memory.save_handoff("## WORK\nlatecomer")
    shutil.copy(tmp_path / "monday.db", home / "log.db")
    with Continuity(home) as memory:
        assert memory.record_turn("s", "user", "early", turn_id="1").duplicate
        assert memory.save_handoff("## WORK\nearly notes").duplicate
        assert memory.verify().ok
    assert files_holding(home, "latecomer") == []


def test_a_copy_holds_no_forgotten_text(memory, tmp_path):
    memory.record_turn("s", "user", "kept quokkaberry")
    memory.forget("quokkaberry")
    memory.backup(tmp_path / "copy")
    assert files_holding(tmp_path / "copy", "kept") == ["log.db"]
    assert files_holding(tmp_path / "copy", "quokkaberry") == []


def test_an_erasure_during_the_copy_is_in_the_copy(memory, tmp_path):
    memory.record_turn("s", "user", "quokkaberry")
    memory.backup(tmp_path / "copy", progress=lambda done, total: memory.forget("quokkaberry"))
    assert files_holding(tmp_path / "copy", "quokkaberry") == []


def test_a_backup_overwrites_nothing_and_stays_out_of_the_home(memory, home, tmp_path):
    memory.backup(tmp_path / "copy")
    with pytest.raises(ContinuityError, match="overwrites nothing"):
        memory.backup(tmp_path / "copy")
    with pytest.raises(ContinuityError, match="inside the home"):
        memory.backup(home / "copy")


def test_a_damaged_log_makes_no_backup(memory, home, tmp_path):
    memory.record_turn("s", "user", "text")
    tamper(home / "log.db", "DELETE FROM bodies")
    with pytest.raises(ContinuityError, match="position 3"):
        memory.backup(tmp_path / "copy")
    assert list((tmp_path / "copy").iterdir()) == []
