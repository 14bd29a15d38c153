"""What the log holds of earlier readings: which turns, and how each of them stands."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from continuity.commands.state import SessionHead, State, TurnHead
from continuity.commands.turns.correct import corrections_of, reader_of
from continuity.events.envelope import Envelope, decode, event_id, facts_of
from continuity.events.log import Log, Selection
from continuity.events.types import Role, TurnBody, TurnCorrected, TurnExtended, TurnKind, TurnRecorded

_CALLERS_KEY = "turn:"  # begins the source key of a turn that no host's file gave


class StoredTurn(NamedTuple):
    """A turn with its extensions and corrections applied."""

    role: Role
    kind: TurnKind
    agent: str | None
    body: TurnBody | None  # None once it is erased whole
    withdrawn: bool
    revision: int
    blocks_at: int | None
    erased_at: int  # the position of the last erasure that touched it, or zero


def state_of(log: Log) -> State:
    return State(log.salt, log.head, log.find)


def thread_of(turn: Envelope) -> str:
    """A subagent's id, or else the session's."""
    return str(facts_of(turn).get("agent") or turn.session)


def stored_turn(log: Log, first: Envelope) -> StoredTurn:
    state, facts = state_of(log), facts_of(first)
    head = state.get(TurnHead, first.id) or TurnHead()
    turn = StoredTurn(facts["role"], "message", facts.get("agent"), None, False, 0, None, head.erased_at)
    for version in sorted([first, *_extensions(log, first, head), *corrections_of(state, first.id)]):
        record = log.at(version.position)
        match record and decode(record).data:
            case TurnCorrected(withdrawn=True):
                turn = turn._replace(withdrawn=True)
            case TurnRecorded() | TurnCorrected() as whole:
                fields = {name: getattr(whole, name) for name in ("role", "kind", "body", "revision")}
                turn = turn._replace(withdrawn=False, **fields)
            case TurnExtended(body=TurnBody() as added) as extension if turn.body:
                calls = dict(enumerate(turn.body.tools)) | dict(zip(extension.places, added.tools, strict=False))
                text = turn.body if extension.results_only else added
                body = text.model_copy(update={"tools": tuple(calls[place] for place in sorted(calls))})
                blocks_at = extension.blocks_at or turn.blocks_at
                turn = turn._replace(body=body, revision=extension.revision, blocks_at=blocks_at)
    return turn


def _extensions(log: Log, first: Envelope, head: TurnHead) -> Iterator[Envelope]:
    if head.erased:  # its head no longer tells how far it grew
        later = Selection([TurnExtended.type], session=first.session, since=first.occurred_at, until=first.occurred_at)
        yield from (envelope for envelope, _ in log.scan(later) if facts_of(envelope)["turn"] == first.id)
    else:
        keys = (f"extension:{first.id}:{revision}" for revision in range(1, head.revision + 1))
        yield from filter(None, (log.find(event_id(key)) for key in keys))


class EarlierTurns:
    """The log has no index of sessions, so what is looked up here is kept for the length of an import."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._first: dict[str, Envelope | None] = {}

    def first_of(self, session: str) -> Envelope | None:
        """The session's first turn, if it had one when this import first met it."""
        if session not in self._first:
            is_known = state_of(self._log).get(SessionHead, session)
            found = self._log.read(Selection([TurnRecorded.type], session=session), 1) if is_known else []
            self._first[session] = found[0].envelope if found else None
        return self._first[session]

    def began(self, session: str, version: int) -> bool:
        """Whether a reader before that version began the session."""
        first = self.first_of(session)
        return first is not None and is_from_before(first, version)

    def has_any(self, version: int) -> bool:
        return any(is_from_before(turn, version) for turn in self._turns())

    def of_thread(self, thread: str, version: int) -> Iterator[Envelope]:
        records = filter(None, map(self._log.at, self._positions.get(thread, ())))
        return (envelope for envelope, _ in records if is_from_before(envelope, version))

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for turn in self._turns():
            positions[thread_of(turn)].append(turn.position)
        return positions

    def _turns(self) -> Iterator[Envelope]:
        return (envelope for envelope, _ in self._log.scan(Selection([TurnRecorded.type])))


def is_from_before(turn: Envelope, version: int) -> bool:
    """Whether a reader before that version took it from a file."""
    is_read = turn.type == TurnRecorded.type and not turn.source_key.startswith(_CALLERS_KEY)
    return is_read and reader_of(turn) < version
