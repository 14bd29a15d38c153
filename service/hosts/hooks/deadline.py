"""A hook's work with the store, which is given up when it takes too long: the user is waiting."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from continuity.events.errors import StoreError

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

Answer = TypeVar("Answer")

_REACH_SECONDS = 2.0  # for the log to show that it takes writes
_WHOLE_SECONDS = 8.0


class TooSlowError(StoreError):
    """The store may be sound, but did not answer in time."""


def with_access(home: str, work: Callable[["DoorAccess"], Answer]) -> Answer:
    """The work runs in a thread, which is left behind if it hangs. It is as safe to drop as a process is to kill."""
    give_up_at = time.monotonic() + _WHOLE_SECONDS
    from continuity.api.continuity import Continuity
    from continuity.api.door_access import DoorAccess

    answers: list[Answer] = []
    errors: list[BaseException] = []
    reached = threading.Event()

    def run() -> None:
        try:
            access = DoorAccess(Continuity(home, background=False))
            access.require_writable()
            reached.set()
            answers.append(work(access))  # left open: closing writes the files, and that is the worker's job
        except BaseException as error:
            errors.append(error)
            reached.set()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    if not reached.wait(_REACH_SECONDS):
        raise TooSlowError(
            f"the log took no write within {_REACH_SECONDS:g} s; stop the program that locks it, or start its server"
        )
    thread.join(give_up_at - time.monotonic())
    if errors:
        raise errors[0]
    if not answers:
        raise TooSlowError(
            f"the store gave no answer within {_WHOLE_SECONDS:g} s; `continuity status` lets it catch up"
        )
    return answers[0]
