"""Commands by which a runtime tells of its sessions: a new id, a split, a compaction."""

from typing import Annotated

from pydantic import Field

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.fields import AnyCase, Key, Text, Time
from continuity.commands.identity import (
    Address,
    Session,
    announce_session,
    enter_family,
    enter_segment,
    is_misdated,
    open_segment,
    segment_at,
    session_in_family,
)
from continuity.commands.lifecycle import credible
from continuity.commands.projects.project import DEFAULT_PROJECT
from continuity.commands.state import FamilyHead, SessionHead
from continuity.events.envelope import Envelope, event_id, random_key
from continuity.events.types import ContextCompacted, SegmentOpened, SplitReason, Summary

_REQUESTED = "split:"  # begins the source key of a segment that `Split` opened


class ChangeSession(Command):
    """A family goes on under another runtime id. This splits nothing, however long the family has lain idle."""

    session: Session
    timestamp: Time | None = None
    request_id: Key = Field(default_factory=random_key)

    def decide(self, context: DecisionContext) -> Decision:
        state = context.state
        cause = f"change:{self.session.id}\n{self.request_id}"
        at = context.lifecycle.effective_time(self.timestamp, None, context.now)
        address = yield from enter_family(state, self.session, at)
        if known := state.event(event_id(f"session:{cause}")):
            yield known
            return
        address = segment_at(context, address, at)
        family = state.get(FamilyHead, address.family)
        if self.timestamp is None and not (family and family.segment):
            # The first turn may be dated a little before this, or long before, and still belongs here.
            opened = SegmentOpened(reason="initial", since=0)
            yield (draft := open_segment(address, opened, f"segment:{cause}", at))
            address = address._replace(segment=draft.segment)
        elif address.segment is None:
            address = yield from enter_segment(context, address, at, cause)
        yield from announce_session(state, self.session, address, at, cause)


class Split(Command):
    """Opens a new segment at once, in the family of that key or else of that session."""

    key: Key | None = None
    session: Session | None = None
    reason: Annotated[SplitReason, AnyCase] = "reset"
    timestamp: Time | None = None
    request_id: Key = Field(default_factory=random_key)
    source_key: str | None = None  # in a merge, the other log's, so that the segment has one key in both

    def decide(self, context: DecisionContext) -> Decision:
        state = context.state
        named = self.session.id if self.session else self.key
        source_key = self.source_key or split_key(named, self.request_id)
        if known := state.event(event_id(source_key)):
            yield known
            return
        at = context.lifecycle.effective_time(self.timestamp, None, context.now)
        if self.session:
            address = yield from enter_family(state, self.session, at)
        else:
            key = state.family_key(self.key or "")
            if not state.get(FamilyHead, key) and (keyless := state.get(SessionHead, key)):
                key = state.family_key(keyless.family)
            head = state.get(FamilyHead, key)
            address = Address(state.project_key(head.project if head else DEFAULT_PROJECT), key)

        family = state.get(FamilyHead, address.family) or FamilyHead(address.project)
        misdated = is_misdated(family, context.now)
        last_activity = at if misdated else family.last_at or family.since
        active = self.timestamp is None or at >= family.since or misdated
        # With no time of its own, a split falls between the turns that came before it and those that come after.
        since = last_activity if self.timestamp is None else None
        opened = SegmentOpened(reason=self.reason, active=active, since=since)
        draft = open_segment(address, opened, source_key, max(at, last_activity) if active else at)
        yield draft
        if self.session:
            address = address._replace(segment=draft.segment)
            yield from announce_session(state, self.session, address, draft.occurred_at, source_key)


def split_key(named: str | None, request_id: str) -> str:
    """The source key of a split in the family of that session or key."""
    return f"{_REQUESTED}{named}\n{request_id}"


def was_requested(opening: Envelope) -> bool:
    """Whether a runtime asked for this segment. Stored events tell that by their key alone."""
    return opening.source_key.startswith(_REQUESTED)


class RecordCompaction(Command):
    session: Session
    summary: Text | None = None
    source_key: Key = Field(default_factory=lambda: f"compaction:{random_key()}")
    request_id: Key | None = None  # a caller's own, unique in the session
    timestamp: Time | None = None

    def decide(self, context: DecisionContext) -> Decision:
        state = context.state
        source_key = f"compaction:{self.session.id}\n{self.request_id}" if self.request_id else self.source_key
        if known := state.event(event_id(source_key)):
            yield known
            return
        at = context.lifecycle.effective_time(self.timestamp, None, context.now)
        address = yield from enter_family(state, self.session, at)
        if session := session_in_family(state, address):
            at = max(at, credible(session.last_at, context.now) or at)
        address = segment_at(context, address, at)
        if address.segment is None:
            address = yield from enter_segment(context, address, at, source_key)
            yield from announce_session(state, self.session, address, at, source_key)
        body = Summary(summary=self.summary) if self.summary else None
        yield address.draft(ContextCompacted(body=body), source_key, at)
