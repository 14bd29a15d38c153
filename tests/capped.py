"""Runs the command with its memory and its processor time capped."""

import subprocess
import sys

import pytest

MEMORY_CAP, CPU_SECONDS_CAP = 900 * 2**20, 60


@pytest.fixture
def capped(home, monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves memory that it never uses

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))

    def run(*arguments, stdin=""):
        command = [sys.executable, "-m", "continuity", "--home", home, *arguments]
        source = {"input" if isinstance(stdin, str) else "stdin": stdin}
        done = subprocess.run(command, **source, capture_output=True, text=True, preexec_fn=cap)
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr[-2000:]
        return done

    return run
