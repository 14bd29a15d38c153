import shutil
from contextlib import contextmanager

import pytest

from tests.real_hosts.harness.machine import new_machine

FAILING_TEST = """\
import unittest

class Totals(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(0.1 + 0.2, 0.3)
"""

# It makes the file that it is given and runs until that is removed, so a test sees its start and decides its end.
SERVER = """\
import os, sys, time

open(sys.argv[1], "w").close()
while os.path.exists(sys.argv[1]):
    time.sleep(0.1)
"""

FILES = {"old.log": "An old line.\n", "test_totals.py": FAILING_TEST, "serve.py": SERVER}


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Opens a new machine with one project. Its folder stays, for a look at the transcripts after a failure."""

    @contextmanager
    def opened(name):
        folder = tmp_path_factory.mktemp(name)
        try:
            with new_machine(folder) as machine:
                yield machine, machine.new_project("ledger", FILES)
        finally:
            shutil.rmtree(folder / "home/.codex/packages", ignore_errors=True)  # the daemon's 400 MB copy of Codex

    return opened
