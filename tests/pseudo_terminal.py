"""Runs a program on a real pseudo-terminal."""

import os
import re
import select
import subprocess
import sysconfig
from contextlib import contextmanager, suppress

import pytest

_PATIENCE = 120
STYLE = re.compile(r"\x1b\[[0-9;]*m")


class PseudoTerminal:
    def __init__(self, descriptor):
        self._descriptor = descriptor
        self._unread = b""

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    def read(self, until=None):
        """What was printed up to that pattern, or else to the program's end."""
        while not (until and re.search(until.encode(), self._unread)):
            assert select.select([self._descriptor], [], [], _PATIENCE)[0], self._unread
            chunk = b""
            with suppress(OSError):  # Linux's way to say that the program has closed it
                chunk = os.read(self._descriptor, 65536)
            if not chunk:
                assert until is None, self._unread
                break
            self._unread += chunk
        printed, self._unread = self._unread, b""
        return printed.decode().replace("\r\n", "\n")


@contextmanager
def on_terminal(command, *, columns=80, cwd=None, **variables):
    """`continuity` is on its PATH."""
    termios = pytest.importorskip("termios")
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    environment = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "NO_COLOR")}
    environment |= {"TERM": "xterm", "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(command, cwd=cwd, env=environment | variables, start_new_session=True, **streams)
    os.close(theirs)
    try:
        yield PseudoTerminal(ours), process
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def screen_of(home, *arguments, **options):
    """All that the command shows, stderr included."""
    with on_terminal(["continuity", "--home", home, *arguments], **options) as (terminal, process):
        printed = terminal.read()
        assert process.wait() == 0, printed
    return printed
