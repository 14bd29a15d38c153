"""A host's interactive program, on a tmux server of its own inside the sandbox."""

import re
from uuid import uuid4

from tests.real_hosts.harness.waiting import wait_for


class Terminal:
    def __init__(self, sandbox, command, cwd, variables):
        self._sandbox = sandbox
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", sandbox.folder / f"tmux-{uuid4().hex[:6]}"]
        start = ["new-session", "-d", "-x", "160", "-y", "100", *command, ";", "set", "remain-on-exit", "on"]
        sandbox.run(*self._tmux, *start, cwd=cwd, variables=variables)

    def screen(self):
        return self._run("capture-pane", "-p", "-J")

    def shows(self, pattern):
        return re.search(pattern, self.screen(), re.MULTILINE)

    def wait_until(self, condition, what):
        return wait_for(condition, what, self.screen)

    def expect(self, pattern):
        return self.wait_until(lambda: self.shows(pattern), f"the screen to show {pattern!r}")

    def press(self, *keys):
        self._run("send-keys", *keys)

    def paste(self, text):
        """Hosts take an Enter that comes with fast typing for part of a paste. After a marked paste they do not."""
        self._sandbox.run(*self._tmux, "load-buffer", "-", ";", "paste-buffer", "-p", "-d", stdin=text)

    def has_exited(self):
        return self._run("display-message", "-p", "#{pane_dead}").strip() == "1"

    def _run(self, *arguments):
        return self._sandbox.run(*self._tmux, *arguments).stdout
