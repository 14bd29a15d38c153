import subprocess
import sys

import pytest

from benchmarks.crash_soak import BrokenPromiseError, check, soak
from continuity import Continuity
from tests.disk import files_holding

DIES_AT = """
import importlib, os, sys
from continuity import Continuity
home, module, owner, method = sys.argv[1:]
memory = Continuity(home)
setattr(getattr(importlib.import_module("continuity." + module), owner), method, lambda *_, **__: os._exit(9))
memory.forget("quokkaberry")
"""


def test_kills_at_random_moments_lose_and_double_nothing():
    tally = soak(rounds=8, seed=1)
    assert tally["acknowledged: recorded"] > 0 and tally["forget processes killed"] == 2


def test_the_harness_notices_a_lost_batch(home, tmp_path):
    (tmp_path / "notes").write_text("sent 0-0-0\nrecorded 0-0-0\n")
    with pytest.raises(BrokenPromiseError, match="is lost"):
        check(home, tmp_path / "notes")


@pytest.mark.parametrize(
    ("step", "committed"),
    [
        ("events.log Log append", False),
        ("projections.engine.table_runner TableRunner discard_before", True),
        ("projections.engine.table_runner TableRunner purge", True),
        ("events.backends.sqlite_log SqliteLog purge", True),
    ],
)
def test_an_interrupted_erasure_did_not_happen_or_finishes_at_the_next_open(memory, home, step, committed):
    memory.save_handoff("## WORK\nquokkaberry")
    memory.flush()
    assert subprocess.run([sys.executable, "-c", DIES_AT, home, *step.split()]).returncode == 9
    assert files_holding(home, "quokkaberry")
    with Continuity(home) as reopened:
        assert (files_holding(home, "quokkaberry") == []) == committed
        assert reopened.verify().ok
