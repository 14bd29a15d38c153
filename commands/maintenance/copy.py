"""Makes an empty log the copy of another, event for event."""

from collections.abc import Callable, Iterable
from itertools import islice

from continuity.commands.state import State
from continuity.events.envelope import Record, decode
from continuity.events.log import Log

_PAGE = 1_000


def copy_verbatim(log: Log, salt: str, records: Callable[[], Iterable[Record]]) -> bool:
    """False unless the log is whole and empty. It is one commit, since a part might lack its erasures."""

    def attempt() -> bool:
        with log.transaction():
            if not log.can_adopt_salt():
                return False
            log.adopt_salt(salt)
            remaining = iter(records())
            while page := list(islice(remaining, _PAGE)):
                state = State(salt, log.head, log.find)
                for record in page:
                    state.evolve(record.envelope, decode(record).data)
                log.append(page, state.take_changes())
            return True

    return log.retrying(attempt)
