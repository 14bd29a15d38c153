"""The little that deciding needs to know, and how each event changes it.

The log keeps this as head rows, written with the events that change them. They hold no text, and folding `evolve`
over the log gives them back. Raise `HEADS_VERSION` whenever a head's fields or `evolve` change.
"""

from collections.abc import Callable
from hashlib import sha256
from typing import NamedTuple, TypeVar

import orjson

from continuity.events import types
from continuity.events.envelope import Envelope
from continuity.events.errors import StoreError

HEADS_VERSION = 1
# 0.1.0 and 0.2.0 know of no heads version, but decline to write when `LogHead.versions` names a type that they lack.
HEADS_AS_A_TYPE = "heads"


class FamilyHead(NamedTuple):
    project: str
    segment: str | None = None  # the active one
    since: int = 0  # a turn before this time is older than the active segment
    last_at: int | None = None  # None while the active segment is empty
    session: str | None = None
    formers: tuple[str, ...] = ()
    adopted_by: str | None = None


class SessionHead(NamedTuple):
    family: str
    segment: str | None = None
    last_at: int | None = None
    last_turn: str | None = None
    place_digest: str | None = None
    host: str | None = None
    announced: bool = False


class SpansHead(NamedTuple):
    """When a session entered each of its segments, so that a subagent's turn finds the one it ran in."""

    spans: tuple[tuple[int, str], ...] = ()


class BackfillHead(NamedTuple):
    """The closed segment that a family's late history went to last."""

    segment: str
    since: int
    last_at: int | None = None


class SubagentHead(NamedTuple):
    last_at: int


class TurnHead(NamedTuple):
    """Kept only for a turn that was extended or erased."""

    revision: int = 0
    erased_at: int = 0  # the position of the last erasure that touched it

    @property
    def erased(self) -> bool:
        return self.erased_at > 0


class ProjectHead(NamedTuple):
    last_number: int = 0
    formers: tuple[str, ...] = ()
    alias_of: str | None = None


class HandoffHead(NamedTuple):
    event: str
    digest: str
    version: int
    number: int
    saved_at: int
    written_at: int


class ModelHead(NamedTuple):
    width: int


class LogHead(NamedTuple):
    """What a process must know of the whole log without reading it. Every release reads it, so its fields are fixed."""

    versions: dict[str, int]  # the highest of each event type, so that older code can decline to write
    last_erasure: str | None = None  # its event's id


class PositionHead(NamedTuple):
    """The last event that was folded. Kept from version 2 on, to show that a release with other rules has written."""

    position: int


# What a row's key begins with. These are stored, and stay when a class is renamed.
HEAD_KEYS: dict[type, str] = {
    FamilyHead: "FamilyHead",
    SessionHead: "SessionHead",
    SpansHead: "SpansHead",
    BackfillHead: "BackfillHead",
    SubagentHead: "SubagentHead",
    TurnHead: "TurnHead",
    ProjectHead: "ProjectHead",
    HandoffHead: "HandoffHead",
    ModelHead: "ModelHead",
    LogHead: "LogHead",
    PositionHead: "PositionHead",
}

Head = TypeVar("Head", bound=NamedTuple)


class UnreadableHeadError(StoreError):
    def __init__(self) -> None:
        super().__init__("a head row of the log is damaged, or is another release's; run `continuity verify --repair`")


class State:
    """Head rows and known events, loaded as they are asked for."""

    def __init__(
        self,
        salt: str,
        load_head: Callable[[str], str | None] = lambda key: None,
        load_event: Callable[[str], Envelope | None] = lambda event_id: None,
    ) -> None:
        self._salt = salt
        self._load_head = load_head
        self._load_event = load_event
        self._heads: dict[str, object] = {}
        self._changed: set[str] = set()
        self._unsaved: dict[str, Envelope] = {}

    def __len__(self) -> int:
        return len(self._heads)

    def get(self, kind: type[Head], name: str | None) -> Head | None:
        if name is None:
            return None
        key = f"{HEAD_KEYS[kind]}:{name}"
        if key not in self._heads:
            stored = self._load_head(key)
            try:
                self._heads[key] = None if stored is None else kind._make(orjson.loads(stored))
            except (TypeError, ValueError):
                raise UnreadableHeadError from None
        head = self._heads[key]
        return head if isinstance(head, kind) else None

    def put(self, name: str, head: NamedTuple) -> None:
        key = f"{HEAD_KEYS[type(head)]}:{name}"
        self._heads[key] = head
        self._changed.add(key)

    def event(self, event_id: str) -> Envelope | None:
        return self._unsaved.get(event_id) or self._load_event(event_id)

    def digest(self, text: str) -> str:
        return sha256(f"{self._salt}{text}".encode()).hexdigest()[:24]

    @property
    def log_head(self) -> LogHead:
        return self.get(LogHead, "") or LogHead({})

    def family_key(self, key: str) -> str:
        family = self.get(FamilyHead, key)
        return family.adopted_by if family and family.adopted_by else key

    def project_key(self, key: str) -> str:
        while (project := self.get(ProjectHead, key)) and project.alias_of:
            key = project.alias_of
        return key

    def other_width(self, data: types.Payload) -> int | None:
        """The width that the model's stored vectors have, where the event's have another."""
        model, width = data.vector_shape or (None, None)
        known = self.get(ModelHead, model)
        return known.width if known and known.width != width else None

    def is_folded_through(self, position: int) -> bool:
        """Whether the rows were folded by this version's rules, as far as that position."""
        try:
            log = self.get(LogHead, "")
            if log is None or log.versions.get(HEADS_AS_A_TYPE, 1) != HEADS_VERSION:
                return False
            return HEADS_VERSION == 1 or self.get(PositionHead, "") == (position,)
        except (UnreadableHeadError, AttributeError):  # the second, for a field of the wrong type
            return False

    def take_changes(self) -> dict[str, str]:
        changes = {key: orjson.dumps(self._heads[key], default=tuple).decode() for key in self._changed}
        self._changed.clear()
        self._unsaved.clear()
        return changes

    def evolve(self, envelope: Envelope, data: types.Payload) -> None:
        self._unsaved[envelope.id] = envelope
        self._note_version(envelope.type, envelope.version)
        if HEADS_VERSION > 1:
            self._note_version(HEADS_AS_A_TYPE, HEADS_VERSION)
            self.put("", PositionHead(envelope.position))
        if envelope.project and not self.get(ProjectHead, envelope.project):
            self.put(envelope.project, ProjectHead())
        if shape := data.vector_shape:
            self.put(shape[0], ModelHead(shape[1]))
        match data:
            case types.TurnRecorded(missed=False):
                self._turn_recorded(envelope, data)
            case types.SegmentOpened():
                self._segment_opened(envelope, data)
            case types.RuntimeSessionChanged():
                self._session_changed(envelope, data)
            case types.SessionCorrected() if session := self.get(SessionHead, envelope.session):
                # Its next turn is then announced, and says whether a person has taken over.
                self.put(envelope.session or "", session._replace(place_digest=None, announced=False))
            case types.FamilyAdopted():
                self._family_adopted(envelope, data)
            case types.ProjectAliased():
                self._project_aliased(envelope, data)
            case types.HandoffSaved():
                self._handoff_saved(envelope, data)
            case types.TurnExtended():
                self.put(data.turn, TurnHead(data.revision))
            case types.ContentErased():
                self.put("", self.log_head._replace(last_erasure=envelope.id))
                for erased in data.bodies:
                    self.put(erased, TurnHead(erased_at=envelope.position))

    def _note_version(self, name: str, version: int) -> None:
        if (log := self.log_head).versions.get(name, 0) < version:
            self.put("", log._replace(versions=log.versions | {name: version}))

    def _family(self, envelope: Envelope) -> tuple[str, FamilyHead]:
        key, project = envelope.family or "", envelope.project or ""
        family = self.get(FamilyHead, key) or FamilyHead(project)
        return key, family if family.project == project else family._replace(project=project)

    def _session(self, envelope: Envelope) -> tuple[str, SessionHead]:
        key, family = envelope.session or "", envelope.family or ""
        session = self.get(SessionHead, key)
        if session and (session.family == family or self.family_key(session.family) == family):
            return key, session
        return key, SessionHead(family)

    def _turn_recorded(self, envelope: Envelope, turn: types.TurnRecorded) -> None:
        at = envelope.occurred_at
        session_id, session = self._session(envelope)
        key, family = self._family(envelope)
        if turn.agent or turn.kind == "heartbeat":
            self.put(f"{session_id}/{turn.agent or ''}", SubagentHead(at))
            if not self.get(SessionHead, session_id):
                self.put(session_id, session)
            if not self.get(FamilyHead, key):
                self.put(key, family)
            return
        self._enter(envelope, session)
        self.put(session_id, session._replace(segment=envelope.segment, last_at=at, last_turn=envelope.id))
        if envelope.segment == family.segment:
            since = family.since or at  # a first segment that opened with no time begins with its first turn
            self.put(key, family._replace(since=since, last_at=max(at, family.last_at or at)))
        elif (late := self.get(BackfillHead, key)) and late.segment == envelope.segment:
            self.put(key, late._replace(last_at=max(at, late.last_at or at)))

    def _segment_opened(self, envelope: Envelope, opened: types.SegmentOpened) -> None:
        if opened.active:
            key, family = self._family(envelope)
            since = envelope.occurred_at if opened.since is None else opened.since
            self.put(key, family._replace(segment=envelope.segment, since=since, last_at=None))
            return
        self.put(envelope.family or "", BackfillHead(envelope.segment or "", envelope.occurred_at))
        if envelope.session:
            session_id, session = self._session(envelope)
            self._enter(envelope, session)
            self.put(session_id, session._replace(segment=envelope.segment, last_at=envelope.occurred_at))

    def _session_changed(self, envelope: Envelope, change: types.RuntimeSessionChanged) -> None:
        session_id, session = self._session(envelope)
        self.put(session_id, session._replace(place_digest=change.place_digest, host=change.host, announced=True))
        key, family = self._family(envelope)
        if envelope.segment == family.segment:
            self.put(key, family._replace(session=session_id))

    def _enter(self, envelope: Envelope, session: SessionHead) -> None:
        if envelope.session and envelope.segment and envelope.segment != session.segment:
            known = self.get(SpansHead, envelope.session) or SpansHead()
            self.put(envelope.session, SpansHead((*known.spans, (envelope.occurred_at, envelope.segment))))

    def _family_adopted(self, envelope: Envelope, adoption: types.FamilyAdopted) -> None:
        key, family = self._family(envelope)
        former = self.get(FamilyHead, adoption.former) or family
        formers = (*family.formers, adoption.former)
        self.put(key, (family if adoption.merged else former)._replace(project=family.project, formers=formers))
        self.put(adoption.former, former._replace(adopted_by=key))

    def _project_aliased(self, envelope: Envelope, alias: types.ProjectAliased) -> None:
        key = envelope.project or ""
        project = self.get(ProjectHead, key) or ProjectHead()
        former = self.get(ProjectHead, alias.former) or ProjectHead()
        formers = (*project.formers, alias.former, *former.formers)
        self.put(key, ProjectHead(max(project.last_number, former.last_number), formers))
        self.put(alias.former, former._replace(alias_of=key))

    def _handoff_saved(self, envelope: Envelope, saved: types.HandoffSaved) -> None:
        key = envelope.project or ""
        project = self.get(ProjectHead, key) or ProjectHead()
        self.put(key, project._replace(last_number=max(project.last_number, saved.number)))
        name = f"{key}\n{saved.handoff_id}"
        if saved.precedes and (current := self.get(HandoffHead, name)):
            self.put(name, current._replace(version=saved.edition))
            return
        times = (envelope.occurred_at, saved.written_at)
        self.put(name, HandoffHead(envelope.id, saved.digest, saved.edition, saved.number, *times))
