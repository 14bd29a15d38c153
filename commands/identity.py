"""The identity decider: which project, family and segment something belongs to, and which events say so."""

from collections.abc import Generator, Iterator
from typing import NamedTuple

from continuity.commands.command import DecisionContext, Input
from continuity.commands.fields import Key, Label
from continuity.commands.lifecycle import CLOCK_SLACK, credible
from continuity.commands.projects.project import DEFAULT_PROJECT, Project, enter_project
from continuity.commands.state import BackfillHead, FamilyHead, SessionHead, SpansHead, State
from continuity.events.envelope import Draft, event_id
from continuity.events.times import to_datetime
from continuity.events.types import FamilyAdopted, OpeningReason, Payload, Place, RuntimeSessionChanged, SegmentOpened

KEYLESS = "session:"  # begins the key of a family that is named after its first runtime session


class Session(Input):
    """A runtime session, as far as its host has told."""

    id: Key
    key: Key | None = None
    project: Project | None = None
    host: Key | None = None
    directory: Label | None = None
    branch: Label | None = None
    worktree: Label | None = None
    continues: Key | None = None  # the session that this one resumes, or follows after /clear
    forked: bool = False  # the host says so; a session that starts from an earlier turn is a fork anyway
    leaves: Key | None = None  # a family that it was wrongly put in, and which its key must not adopt
    automated: bool = False  # a program runs it, with no person at the keyboard


class Address(NamedTuple):
    project: str
    family: str
    segment: str | None = None
    session: str | None = None
    forked_from: str | None = None

    def draft(self, data: Payload, source_key: str, at: int, vectors: bytes | None = None) -> Draft:
        return Draft(data, source_key, at, self.project, self.family, self.segment, self.session, vectors)


def enter_family(state: State, session: Session, at: int, parent: str | None = None) -> Generator[Draft, None, Address]:
    """The session's family, adopting it if its key has just appeared. `parent` is the event id of the turn before."""
    head = state.get(SessionHead, session.id)
    current = state.family_key(head.family) if head else None
    forked_from = None
    if session.key:
        key = state.family_key(session.key)
        forked_from = _family_of_chain(state, session, parent)[1] if session.forked else None
    elif current:
        key = current
    else:
        key, forked_from = _family_of_chain(state, session, parent)

    adopted = current if current and current not in (key, session.leaves) and current.startswith(KEYLESS) else None
    family = state.get(FamilyHead, key)
    if kept := _project_to_stay_in(state, session, head):
        project = kept
    elif session.project:
        project = yield from enter_project(state, session.project, at)
    else:
        # Two projects may use one key, so the session's own turns say more than the family's latest.
        last_turn = state.event(head.last_turn) if head and head.last_turn and current == key else None
        told = (each.project for each in (last_turn, family, state.get(FamilyHead, adopted)) if each)
        project = state.project_key(next((each for each in told if each and each != DEFAULT_PROJECT), DEFAULT_PROJECT))

    address = Address(project, key, None, session.id, forked_from)
    if adopted:
        merged = bool(family and family.segment)
        yield address.draft(FamilyAdopted(former=adopted, merged=merged), f"adoption:{adopted}", at)
    return address


def _project_to_stay_in(state: State, session: Session, head: SessionHead | None) -> str | None:
    """That of the session's earlier turns, where its directory holds something else by now."""
    told = session.project
    if not (told and told.told_by == "directory" and session.directory and head and head.last_turn):
        return None
    last_turn = state.event(head.last_turn)
    own = state.project_key((last_turn and last_turn.project) or DEFAULT_PROJECT)
    keys = filter(None, (told.key, *told.formers, told.folder))
    return None if own in (DEFAULT_PROJECT, *map(state.project_key, keys)) else own


def session_in_family(state: State, address: Address) -> SessionHead | None:
    """A runtime may use one session id under two keys; what it did under the other does not count here."""
    head = state.get(SessionHead, address.session)
    return head if head and state.family_key(head.family) == address.family else None


def enter_segment(context: DecisionContext, address: Address, at: int, cause: str) -> Generator[Draft, None, Address]:
    """The segment for activity at this time, opened if none is fit. `cause` is the activity's source key."""
    family = context.state.get(FamilyHead, address.family)
    reason: OpeningReason | None
    if not family or not family.segment:
        segment, reason = None, "fork" if address.forked_from else "initial"
    elif is_misdated(family, context.now):
        segment, reason = None, "idle"  # the pause cannot be told, and turns are in order only within a segment
    elif fit := (family.segment, family.last_at) if at >= family.since else _closed_segment(context.state, address, at):
        segment, last_at = fit
        reason = None if last_at is None else context.lifecycle.split_due(last_at, at)
    else:
        segment, reason = None, "backfill"
    if reason is None:
        return address._replace(segment=segment)
    active = not family or at >= family.since or is_misdated(family, context.now)
    opened = SegmentOpened(reason=reason, active=active, forked_from=address.forked_from)
    draft = open_segment(address, opened, f"segment:{cause}", at)
    yield draft
    return address._replace(segment=draft.segment)


def is_misdated(family: FamilyHead, now: int) -> bool:
    """Whether its active segment was last written under a clock that ran ahead."""
    return credible(max(family.since, family.last_at or 0), now) is None


def held_to_family(family: FamilyHead | None, at: int, now: int) -> int:
    """Present work comes last in its family, even after a turn under a clock that was a little ahead."""
    last_at = max(family.since, family.last_at or 0) if family else 0
    return max(at, last_at) if now < last_at < at + CLOCK_SLACK else at


def _closed_segment(state: State, address: Address, at: int) -> tuple[str, int | None] | None:
    """Where late history goes on, and when it was last active there."""
    session = session_in_family(state, address)
    own = (session.segment, session.last_at) if session and session.segment and session.last_at is not None else None
    late = state.get(BackfillHead, address.family)
    if late and late.since <= at and (own is None or own[0] == late.segment or own[1] <= late.since):
        return late.segment, late.last_at
    return own


def open_segment(address: Address, opened: SegmentOpened, source_key: str, at: int) -> Draft:
    segment = f"{to_datetime(at):%Y%m%d}-{event_id(source_key)[:12]}"
    return address._replace(segment=segment).draft(opened, source_key, at)


def segment_at(context: DecisionContext, address: Address, at: int) -> Address:
    """Where the session was at that time, for what must not open, split or freshen a segment."""
    state = context.state
    family = state.get(FamilyHead, address.family)
    if family and family.segment and (at >= family.since or is_misdated(family, context.now)):
        return address._replace(segment=family.segment)
    known = state.get(SpansHead, address.session) if session_in_family(state, address) else None
    spans = known.spans if known else ()
    entered = [segment for since, segment in spans if since <= at] or [segment for _, segment in spans[:1]]
    return address._replace(segment=entered[-1] if entered else None)


def announce_session(state: State, session: Session, address: Address, at: int, cause: str) -> Iterator[Draft]:
    """Say so if the session is new to the family, takes it over again, has moved, or passes to a person."""
    family = state.get(FamilyHead, address.family)
    head = session_in_family(state, address)
    place = (session.directory, session.branch, session.worktree)
    place_digest = state.digest(repr(place)) if any(place) else None
    if session.automated and not (head and place_digest and head.place_digest == place_digest):
        place_digest = state.digest(f"{place!r} automated")  # it differs, so that a person's first turn is announced
    previous = family.session if family and family.segment == address.segment else None
    if head and head.announced and previous in (None, session.id) and place_digest in (None, head.place_digest):
        return
    change = RuntimeSessionChanged(
        previous=previous,
        host=session.host or (head.host if head else None),
        place_digest=place_digest or (head.place_digest if head else None),
        automated=session.automated,
        body=Place(directory=session.directory, branch=session.branch, worktree=session.worktree)
        if any(place)
        else None,
    )
    yield address.draft(change, f"session:{cause}", at)


def _family_of_chain(state: State, session: Session, parent: str | None) -> tuple[str, str | None]:
    own = KEYLESS + session.id
    parent_event = state.event(parent) if parent else None
    predecessor = state.get(SessionHead, session.continues or (parent_event.session if parent_event else None))
    if predecessor is None:
        return own, None
    if session.forked or (parent_event and parent != predecessor.last_turn):
        return own, parent if parent_event else predecessor.last_turn
    return state.family_key(predecessor.family), None
