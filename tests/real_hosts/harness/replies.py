"""What the scripted model can answer, in no wire format yet."""

from dataclasses import dataclass
from threading import Event

from tests.real_hosts.harness.waiting import PATIENCE, wait_for


@dataclass(frozen=True)
class Say:
    text: str
    input_tokens: int = 100


@dataclass(frozen=True)
class Call:
    name: str
    input: dict | str  # text is for a tool that takes no JSON
    namespace: str | None = None
    input_tokens: int = 100  # a number near the window's size makes the host compact
    until: str | None = None  # it is made again and again until a tool's result holds this


class Held:
    """A reply that waits while the test is inside `with`, so that the person can act in the middle of a turn."""

    def __init__(self, reply):
        self._reply, self._asked_for, self._released = reply, Event(), Event()

    def __call__(self, _request):
        self._asked_for.set()
        self._released.wait(PATIENCE)
        return self._reply

    def __enter__(self):
        wait_for(self._asked_for.is_set, f"the host to ask for {self._reply}")

    def __exit__(self, *_):
        self._released.set()
