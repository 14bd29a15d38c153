"""A host's interactive program, on a tmux server of its own inside the sandbox."""

import re
import time
from uuid import uuid4

from tests.real_hosts.harness.waiting import wait_for

_REPEAT_SECONDS = 5


class Terminal:
    def __init__(self, sandbox, command, cwd, variables):
        self._sandbox = sandbox
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", sandbox.folder / f"tmux-{uuid4().hex[:6]}"]
        # In a wider window, Claude Code draws a panel beside the conversation.
        start = ["new-session", "-d", "-x", "100", "-y", "100", *command, ";", "set", "remain-on-exit", "on"]
        sandbox.run(*self._tmux, *start, cwd=cwd, variables=variables)

    def screen(self):
        return "\n".join(line.rstrip() for line in self._run("capture-pane", "-p").splitlines() if line.strip())

    def shows(self, pattern):
        return re.search(pattern, self.screen(), re.MULTILINE)

    def wait_until(self, condition, what):
        return wait_for(condition, what, self.screen)

    def expect(self, pattern):
        return self.wait_until(lambda: self.shows(pattern), f"the screen to show {pattern!r}")

    def press(self, *keys):
        self._run("send-keys", *keys)

    def point_at(self, label, key="Down"):
        """Moves a dialog's pointer to the entry that starts with `label`."""
        wanted = rf"(\d\. )?{re.escape(label)}"
        self.expect(rf"^[ ❯›]+{wanted}")
        while not re.match(wanted, self._pointed_at()):
            self.press_in_dialog(key)

    def choose(self, label, key="Down"):
        self.point_at(label, key)
        self.press_in_dialog("Enter")

    def press_in_dialog(self, key):
        """A dialog ignores keys in its first moments, so the key is pressed again while nothing comes of it."""
        entry = self._pointed_at()
        self.press_until(key, lambda: self._pointed_at() != entry)

    def press_until(self, key, condition):
        due = 0

        def has_effect():
            nonlocal due
            if condition():
                return True
            if time.monotonic() >= due:
                self.press(key)
                due = time.monotonic() + _REPEAT_SECONDS
            return False

        self.wait_until(has_effect, f"{key} to have an effect")

    def _pointed_at(self):
        """What follows the last pointer on the screen: a dialog's chosen entry, or the text in the input box."""
        return ["", *re.findall(r"^ *[❯›](.*)", self.screen(), re.MULTILINE)][-1].strip()

    def paste(self, text):
        """Hosts take an Enter that comes with fast typing for part of a paste. After a marked paste they do not."""
        self._sandbox.run(*self._tmux, "load-buffer", "-", ";", "paste-buffer", "-p", "-d", stdin=text)

    def has_exited(self):
        return self._run("display-message", "-p", "#{pane_dead}").strip() == "1"

    def _run(self, *arguments):
        return self._sandbox.run(*self._tmux, *arguments).stdout
