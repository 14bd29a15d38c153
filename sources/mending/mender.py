"""Stands between a reader and the log, and turns a new reading of one file into what the log lacks of it."""

from collections import Counter
from collections.abc import Iterator

from continuity.commands.command import Command
from continuity.commands.projects.project import Project
from continuity.commands.sessions import RecordCompaction
from continuity.commands.state import SessionHead, SubagentHead
from continuity.commands.turns.correct import CorrectSession, CorrectTurn
from continuity.commands.turns.record import RecordTurn
from continuity.events.envelope import Envelope, event_id, facts_of
from continuity.events.log import Selection
from continuity.events.times import now
from continuity.events.types import RuntimeSessionChanged, TurnCorrected
from continuity.sources.mending.earlier_turns import EarlierTurns, StoredTurn, is_from_before, stored_turn
from continuity.sources.mending.forgotten import Forgotten, within
from continuity.sources.mending.withdrawals import passed_over, threads_named_in
from continuity.sources.reader import Found, Item, ResumePoint, Skipped, Source

_LOOK_AHEAD = 64  # items after a turn that the log lacks, among which one that it has is looked for
_TEXTS = ("content", "speaker", "about", "tools")


class Mender:
    """With `waits`, it only holds back what must not be stored as new, and the file stays due."""

    def __init__(
        self, source: Source, version: int, earlier: EarlierTurns, forgotten: Forgotten, *, waits: bool
    ) -> None:
        self.is_due = False  # an earlier reader's work on this file stands unmended
        self.was_read_whole = False  # by that reader, and the file is as it was then
        self._source = source
        self._version = version
        self._earlier = earlier
        self._forgotten = forgotten
        self._waits = waits
        self._before: Envelope | None = None  # the stored turn that the file has told of last
        self._time = 0  # the effective time of the latest turn
        self._held: list[Item] = []
        self._added: set[str | None] = set()
        self._read: set[str] = set()  # the ids of the turns
        self._turns_at = Counter[int | None]()
        self._threads: set[str] = set()
        self._automated: dict[str, bool] = {}
        self._differing: dict[Envelope, RecordTurn] = {}
        self._last: str | None = None
        self._has_faults = self._has_erased_turn = False

    def mended(self, items: Iterator[Item]) -> Iterator[Item]:
        if self._version == 1:
            yield from items
            return
        end = ResumePoint(0)
        for item in items:
            self._has_faults |= isinstance(item, Skipped)
            end = item if isinstance(item, ResumePoint) else end
            yield from self._take(item)
        yield from self._release(None)
        if not (self._last or self._source.resume):
            self._threads = threads_named_in(self._source)
            self.is_due |= bool(self._threads)
        if self.is_due and not self._waits:
            yield end  # a turn is compared with the log once its extensions are in
            yield from map(Found, (*self._corrections(), *self._withdrawals(), *self._session_corrections()))
            self.is_due = False

    def has_added(self, command: Command) -> bool:
        return isinstance(command, RecordTurn) and command.source_key in self._added

    def _take(self, item: Item) -> Iterator[Item]:
        """A turn that the log lacks is held, with all that follows it, until a stored turn shows where it belongs."""
        is_lacking = False
        if isinstance(item, Found) and isinstance(item.command, RecordTurn):
            turn = item.command.model_copy(update={"reader": self._version})
            item, known = item._replace(command=turn), self._look_up(turn)
            if known:
                yield from self._release(known)
                self._compare(known, turn)
            is_lacking = self.is_due and not known
        elif isinstance(item, Found) and isinstance(item.command, RecordCompaction) and self.is_due:
            item = item._replace(command=self._compaction(item.command))
        if is_lacking or self._held:
            self._held.append(item)
        else:
            yield item
        if len(self._held) > _LOOK_AHEAD:
            yield from self._release(None)

    def _look_up(self, turn: RecordTurn) -> Envelope | None:
        """The stored turn, where an earlier reader has had a hand in this file."""
        is_first, self._last = self._last is None, event_id(turn.source_key or "")
        if not (self.is_due or self._source.resume):
            # A fork begins with the turns of another session.
            first = self._source.log.find(self._last) if is_first else None
            is_copied = first is not None and is_from_before(first, self._version)
            self.is_due = self._earlier.began(turn.session.id, self._version) or is_copied
        if not self.is_due:
            return None
        self._turns_at[turn.timestamp] += self._last not in self._read
        self._read.add(self._last)
        self._threads.add(turn.agent or turn.session.id)
        if not turn.agent:
            self._automated[turn.session.id] = self._automated.get(turn.session.id, True) and turn.session.automated
        return self._source.log.find(self._last)

    def _compare(self, known: Envelope, turn: RecordTurn) -> None:
        if not self._before or known.occurred_at >= self._before.occurred_at or known.session != self._before.session:
            self._before, self._time = known, known.occurred_at  # else it is a late result of an earlier turn
        self._has_erased_turn |= self._forgotten.is_erased(known)
        self._differing.pop(known, None)
        if not self._waits and is_from_before(known, self._version) and self._correction(known, turn):
            self._differing[known] = turn  # a reply may come again, grown

    def _release(self, after: Envelope | None) -> Iterator[Item]:
        held, self._held = self._held, []
        for item in held:
            if not (isinstance(item, Found) and isinstance(item.command, RecordTurn)):
                yield item
            elif turn := self._placed(item.command, after):
                yield item._replace(command=turn)

    def _placed(self, turn: RecordTurn, after: Envelope | None) -> RecordTurn | None:
        """How a turn that the log lacks is to be recorded, if it is. `after` is the next that the log has."""
        before, session = self._before, turn.session
        if before and after and before.session == after.session != session.id:  # in a fork's copy of another session
            session = session.model_copy(update={"id": before.session})
        at = self._time = max(turn.timestamp or 0, self._time)
        neighbours = [each for each in (before, after) if each and each.session == session.id]
        missed = at < self._last_time(session.id, turn.agent) or after in neighbours
        if not before and session.continues and not turn.agent and (missed or self.was_read_whole):
            return None  # a fork's copy of its original, which is stored under keys that only the original's file gives
        if not (neighbours := neighbours or list(filter(None, [self._earlier.first_of(session.id)]))):
            return turn
        may_be_forgotten = at <= self._forgotten.last_time
        if self._waits:
            return None if missed or may_be_forgotten else turn
        if self._is_excluded(neighbours[0]):
            return None
        if missed:
            at = _ahead_of(after, at, before) if after and after in neighbours else at
            nearest = min(neighbours, key=lambda each: abs(each.occurred_at - at))
            session = session.model_copy(update={"project": Project.of(key=nearest.project)})
            beside = None if turn.agent else nearest.id
            turn = turn.model_copy(update={"session": session, "missed": True, "timestamp": at, "beside": beside})
        was_there = missed or self.was_read_whole  # when the earlier reader had the file
        if may_be_forgotten:
            if (was_there or at <= neighbours[0].recorded_at) and self._forgotten.may_cover(neighbours):
                return self._forgotten.marker_for(turn)
            turn = turn.model_copy(update={name: self._forgotten.masked(getattr(turn, name)) for name in _TEXTS})
        if was_there:
            self._added.add(turn.source_key)
        return turn

    def _last_time(self, session: str, agent: str | None) -> int:
        state = self._source.state
        head = state.get(SubagentHead, f"{session}/{agent}") if agent else state.get(SessionHead, session)
        return (head.last_at or 0) if head else 0

    def _compaction(self, compaction: RecordCompaction) -> RecordCompaction:
        if (compaction.timestamp or 0) > self._forgotten.last_time or self._source.knows(compaction.source_key):
            return compaction
        summary = None if self._has_erased_turn or self._waits else self._forgotten.masked(compaction.summary)
        return compaction.model_copy(update={"summary": summary})

    def _correction(self, known: Envelope, turn: RecordTurn) -> CorrectTurn | None:
        stored, body = stored_turn(self._source.log, known), turn.body()
        if stored.body is None or self._is_cut_short(known, turn, stored):
            return None
        if body != stored.body:
            may_gain = not (stored.erased_at or self._forgotten.has_unknown_text(known.session))
            body = self._forgotten.masked(body, stored.body) if may_gain else within(body, stored.body)
        if (turn.role, turn.kind, body, False) == (stored.role, stored.kind, stored.body, stored.withdrawn):
            return None
        correction = TurnCorrected(
            turn=known.id,
            reader=self._version,
            role=turn.role,
            kind=turn.kind,
            agent=stored.agent,
            revision=stored.revision,
            results_at=turn.result_times(known.occurred_at, now()) if len(body.tools) == len(turn.tools) else (),
            blocks_at=stored.blocks_at,
            body=body,
        )
        return CorrectTurn(correction=correction, erased_at=stored.erased_at)

    def _is_cut_short(self, known: Envelope, turn: RecordTurn, stored: StoredTurn) -> bool:
        """Whether this is an older copy of the file, which ends before the reply did."""
        awaits_result = any(call.output is None for call in turn.tools)
        return turn.revision < stored.revision and (known.id == self._last or awaits_result)

    def _corrections(self) -> Iterator[Command]:
        for known, turn in self._differing.items():
            if not self._is_excluded(known) and (correction := self._correction(known, turn)):
                yield correction

    def _withdrawals(self) -> Iterator[Command]:
        stored = (turn for thread in sorted(self._threads) for turn in self._earlier.of_thread(thread, self._version))
        unread = [turn for turn in stored if turn.id not in self._read and not self._is_excluded(turn)]
        for turn in passed_over(self._source, unread, self._turns_at) if self._last or not self._has_faults else ():
            if not self._forgotten.is_erased(turn):
                facts = {name: value for name, value in facts_of(turn).items() if name in ("role", "kind", "agent")}
                yield CorrectTurn(correction=TurnCorrected(turn=turn.id, reader=self._version, withdrawn=True, **facts))

    def _session_corrections(self) -> Iterator[Command]:
        for session in (session for session, automated in self._automated.items() if automated):
            first = self._earlier.first_of(session)
            if first and is_from_before(first, self._version) and not self._is_excluded(first):
                changes = self._source.log.scan(Selection([RuntimeSessionChanged.type], session=session))
                if not all(facts_of(change).get("automated") for change, _ in changes):
                    yield CorrectSession(first_turn=first.id)

    def _is_excluded(self, turn: Envelope) -> bool:
        """The file's directory is not, but its turns may have been put in a project by name."""
        key = turn.project or ""
        return self._source.projects.excludes_keys([key, self._source.state.project_key(key)])


def _ahead_of(after: Envelope, at: int, before: Envelope | None) -> int:
    """Of turns with one time, the one recorded last comes last. So a missed turn takes a millisecond less if it can."""
    return max(min(at, after.occurred_at - 1), before.occurred_at if before else 0)
