"""Reads the log from its start, checks each event against the hash chain, and folds the head rows anew."""

from collections.abc import Iterator

from continuity.commands.state import State
from continuity.events.backends.sqlite_file import DamagedFileError
from continuity.events.envelope import GENESIS, Record, decode, event_id, payload_type
from continuity.events.errors import StoreError
from continuity.events.log import Log, Selection, Tip
from continuity.events.types import ContentErased

_PAGE = 1_000


class BrokenChainError(StoreError):
    def __init__(self, position: int, problem: str) -> None:
        super().__init__(f"the log is damaged at position {position}: {problem}; restore it from a backup")
        self.position = position
        self.problem = problem


class Chain:
    """Others may write and erase while it is read."""

    def __init__(self, log: Log) -> None:
        self.tip = Tip(0, GENESIS)
        self._log = log
        self._state = State(log.salt)
        self.heads: dict[str, str] = {}  # the rows that the events read so far lead to
        self._erasures_through = 0
        self._erased: dict[str, str | None] = {}
        # Once an erasure is found damaged, it is the likelier cause of a body that differs.
        self._doubtful: BrokenChainError | None = None

    def pages(self) -> Iterator[list[Record]]:
        """Yield the records not yet read, each page once it has been checked."""
        end = self._log.tip().position
        try:
            self._read_erasures()
        except DamagedFileError:
            self._find_unreadable(end)
            raise
        while self.tip.position < end:
            try:
                records = self._log.read(Selection(after=self.tip.position, through=end), _PAGE)
            except StoreError:
                self._find_unreadable(end)
                raise
            if not records:
                raise BrokenChainError(self.tip.position + 1, "the event is missing")
            for record in records:
                self._check(record)
            self.heads |= self._state.take_changes()
            yield records

    def _find_unreadable(self, end: int) -> None:
        """Read one event at a time, to name the first that is spoiled."""
        self._log.tip()  # a log that cannot be reached at all is not damaged
        for position in range(self.tip.position + 1, end + 1):
            try:
                self._log.at(position)
            except StoreError:
                raise BrokenChainError(position, "the event cannot be read from the file") from None

    def _check(self, record: Record) -> None:
        envelope, position = record.envelope, self.tip.position + 1
        if envelope.position != position:
            raise BrokenChainError(position, "the event is missing")
        if not _is_sealed(record, self.tip.hash):
            raise BrokenChainError(position, "the event does not match its hash")
        payload_type(envelope)
        if self._body_problem(record):
            # An erasure that was committed a moment ago may account for it.
            self._read_erasures()
            if problem := self._body_problem(record) and self._body_problem(self._log.at(position) or record):
                raise self._doubtful or BrokenChainError(position, problem)
        self._state.evolve(envelope, decode(record).data)
        self.tip = Tip(position, envelope.hash)

    def _body_problem(self, record: Record) -> str | None:
        expected = self._erased.get(record.envelope.id, record.envelope.body_digest)
        if record.body is None:
            return "its body is missing, and no erasure accounts for that" if expected else None
        if expected is None:
            return "it has a body that was erased or never written"
        return None if _digest(record) == expected else "its body does not match its digest"

    def _read_erasures(self) -> None:
        for record in self._log.scan(Selection(types=[ContentErased.type], after=self._erasures_through)):
            position = self._erasures_through = record.envelope.position
            before = self._log.at(position - 1)
            if not before or not _is_sealed(record, before.envelope.hash):
                self._doubtful = self._doubtful or BrokenChainError(position, "the event does not match its hash")
            elif isinstance(erasure := decode(record).data, ContentErased):
                self._erased |= erasure.bodies


def _is_sealed(record: Record, previous_hash: str) -> bool:
    envelope = record.envelope
    try:
        return envelope.chained_hash(previous_hash) == envelope.hash and envelope.id == event_id(envelope.source_key)
    except (TypeError, AttributeError):  # SQLite lets any column hold any type
        return False


def _digest(record: Record) -> str | None:
    try:
        return record.body.digest() if record.body else None
    except (TypeError, AttributeError):
        return None
