"""Commands about turns."""

from typing import Annotated

from pydantic import Field

from continuity.commands.command import Command, Decision, DecisionContext, Input
from continuity.commands.fields import AnyCase, Key, Time, Vector
from continuity.commands.identity import (
    Address,
    Session,
    announce_session,
    enter_family,
    enter_segment,
    held_to_family,
    segment_at,
    session_in_family,
)
from continuity.commands.projects.project import DEFAULT_PROJECT
from continuity.commands.state import FamilyHead, ProjectHead, State, SubagentHead
from continuity.commands.turns.content import TurnContent
from continuity.commands.turns.extend import ExtendTurn, stored_revision
from continuity.commands.turns.missed import place_in_the_past
from continuity.events.envelope import Draft, Envelope, event_id, random_key
from continuity.events.errors import ContinuityError
from continuity.events.types import Role, TurnKind, TurnRecorded, TurnsAbandoned

SUPPLIED_MODEL = "supplied"


class Growth(Input):
    """The revision at which each part of a reply last changed, so that an extension holds only what is new."""

    blocks: int
    tools: tuple[int, ...]
    blocks_at: int | None = None  # after a long pause, when the reply went on


class RecordTurn(Command, TurnContent):
    session: Session
    role: Annotated[Role, AnyCase]
    turn_id: Key = Field(default_factory=random_key)  # unique in the family
    source_key: Key | None = None  # a host's own id for the turn, unique in the store
    parent: Key | None = None  # the source key of the turn before, which tells a resume from a fork
    revision: int = 0  # grows with each late block or result; a higher one extends the stored turn
    growth: Growth | None = None  # without it, every part counts as changed
    timestamp: Time | None = None
    kind: TurnKind = "message"
    agent: Key | None = None
    embedding: Vector | None = None
    embedding_model: Key | None = None
    reader: int = 1  # the version of the reader that took it from a file
    missed: bool = False  # it belongs among its session's stored turns, at its timestamp
    beside: str | None = None  # for a missed turn, the event id of a turn whose segment it shares

    def decide(self, context: DecisionContext) -> Decision:
        state = context.state
        stated = context.now if self.timestamp is None else min(self.timestamp, context.now)
        address = yield from enter_family(state, self.session, stated, event_id(self.parent) if self.parent else None)
        source_key, known = self._key_in(address.family), self._known(state, address)
        if known and self._is_another_projects(state, address, known):
            source_key, known = _key_within(address.project, known), _namesake_within(state, address.project, known)
        if known:
            yield self._extension(context, known) or known
            return

        if self.missed and (place := place_in_the_past(context, address, stated, self.beside)):
            yield place.draft(self._recorded(context, stated, missed=True), source_key, stated, self.embedding)
            return
        if self.agent or self.kind == "heartbeat":
            stream = state.get(SubagentHead, f"{self.session.id}/{self.agent or ''}")
            at = context.lifecycle.effective_time(self.timestamp, stream.last_at if stream else None, context.now)
            address = segment_at(context, address, at)
        else:
            session = session_in_family(state, address)
            family = state.get(FamilyHead, address.family)
            previous, family_at = (head.last_at if head else None for head in (session, family))
            at = context.lifecycle.effective_time(self.timestamp, previous, context.now, family_at)
            at = held_to_family(family, at, context.now)
            address = yield from enter_segment(context, address, at, source_key)
            yield from announce_session(state, self.session, address, at, source_key)
        yield address.draft(self._recorded(context, at), source_key, at, self.embedding)

    def _key_in(self, family: str) -> str:
        return self.source_key or f"turn:{family}\n{self.turn_id}"

    def _known(self, state: State, address: Address) -> Envelope | None:
        family = None if self.source_key else state.get(FamilyHead, address.family)
        for key in (address.family, *(family.formers if family else ())):
            if known := state.event(event_id(self._key_in(key))):
                return known
        return None

    def _is_another_projects(self, state: State, address: Address, known: Envelope) -> bool:
        """Whether a turn with the same family and id is no earlier delivery of this one."""
        theirs = state.project_key(known.project or DEFAULT_PROJECT)
        if self.source_key or theirs == address.project:
            return False
        is_named = self.session.project is not None and self.session.project.told_by == "name"
        return known.session != self.session.id or (is_named and theirs != DEFAULT_PROJECT)

    def _extension(self, context: DecisionContext, known: Envelope) -> Draft | None:
        stored = stored_revision(context.state, known) if self.revision else None
        if stored is None or self.revision <= stored:
            return None
        growth = self.growth or Growth(blocks=self.revision, tools=(self.revision,) * len(self.tools))
        places = tuple(place for place, revision in enumerate(growth.tools) if revision > stored)
        results_only = growth.blocks <= stored
        extension = ExtendTurn.model_construct(  # these fields are scrubbed already
            turn=known.id,
            revision=self.revision,
            places=places,
            results_only=results_only,
            blocks_at=None if results_only else growth.blocks_at,
            content="" if results_only else self.content,
            speaker=self.speaker,
            about=self.about,
            tools=tuple(self.tools[place] for place in places),
            results_at=tuple(self.results_at[place] for place in places if place < len(self.results_at)),
        )
        return extension.draft(known, context.now)

    def _recorded(self, context: DecisionContext, at: int, *, missed: bool = False) -> TurnRecorded:
        model = width = None
        if self.embedding:
            model, width = self.embedding_model or SUPPLIED_MODEL, len(self.embedding) // 4
        turn = TurnRecorded(
            turn_id=self.turn_id,
            role=self.role,
            kind=self.kind,
            agent=self.agent,
            revision=self.revision,
            stated_at=None if self.timestamp == at else self.timestamp,
            embedding_model=model,
            width=width,
            results_at=self.result_times(at, context.now),
            reader=self.reader,
            missed=missed,
            body=self.body(),
        )
        if known := context.state.other_width(turn):
            raise ContinuityError(
                f"embedding: {width} numbers, but vectors of the model {model!r} have {known}; "
                "name another model with embedding_model"
            )
        return turn


def _key_within(project: str, first: Envelope) -> str:
    return f"namesake:{project}\n{first.source_key}"


def _namesake_within(state: State, project: str, first: Envelope) -> Envelope | None:
    keys = (project, *(state.get(ProjectHead, project) or ProjectHead()).formers)
    return next(filter(None, (state.event(event_id(_key_within(key, first))) for key in keys)), None)


class AbandonTurns(Command):
    """The person went back to an earlier point, and these turns are no longer on the conversation's path."""

    source_keys: tuple[Key, ...]
    timestamp: Time | None = None

    def decide(self, context: DecisionContext) -> Decision:
        turns = [turn for key in self.source_keys if (turn := context.state.event(event_id(key)))]
        if not turns:
            return
        last = turns[-1]
        source_key = f"abandonment:{event_id(' '.join(turn.id for turn in turns))}"
        at = context.lifecycle.effective_time(self.timestamp, last.occurred_at, context.now)
        abandoned = TurnsAbandoned(turns=tuple(turn.id for turn in turns))
        yield Draft(abandoned, source_key, at, last.project, last.family, last.segment, last.session)
