"""Turns another log's events back into the commands that would record them here.

Each type's `merging` says what becomes of it. Segments, session changes and analyses follow from the turns, by this
log's settings.
"""

import struct
from collections.abc import Callable
from functools import singledispatchmethod
from typing import Any

from continuity.analysis.forgetting.masking import FORGOTTEN
from continuity.commands.annotations import Supersede
from continuity.commands.command import Command
from continuity.commands.focus import ActivateEntity, TouchConcepts
from continuity.commands.handoffs.save import SaveHandoff
from continuity.commands.identity import KEYLESS
from continuity.commands.maintenance.stored_secrets import SecretsMask
from continuity.commands.merge import Carry, CarryAdoption, CopyEvent
from continuity.commands.projects.aliases import JoinKeys, MergeProjects
from continuity.commands.projects.merged import part_of
from continuity.commands.projects.project import DEFAULT_PROJECT, Project
from continuity.commands.sessions import RecordCompaction, Split, was_requested
from continuity.commands.state import ProjectHead, State
from continuity.commands.turns.correct import CorrectTurn
from continuity.commands.turns.extend import ExtendTurn
from continuity.commands.turns.record import AbandonTurns, RecordTurn
from continuity.events import types
from continuity.events.envelope import Envelope, Event, facts_of
from continuity.events.errors import ContinuityError
from continuity.events.items import given_item
from continuity.events.log import Log
from continuity.events.marks import Reference
from continuity.sources.export.format import ExportFile
from continuity.sources.export.merge_erasures import erasure_times
from continuity.sources.export.merge_handoffs import HandoffTwins, stated_id


class Merge:
    """An event that was erased whole is recorded with a marker for its text, which the import then erases.

    This log then knows the event's id, and will not take the text from a transcript or from a third log.
    """

    def __init__(self, export: ExportFile, log: Log, named: Project | None) -> None:
        self.known = 0
        self.outdated: set[str] = set()  # the versions of handoffs that were left out
        self._export = export
        self._state = State(log.salt, log.head, log.find)
        self._named = named
        self._erased_here = erasure_times(log)
        self._aliases: dict[str, str] = {}
        self._referred: dict[str, Event | None] = {}  # the turns that later events name
        self._sessions: dict[str | None, dict[str, Any]] = {}  # what was last told of each
        self._forgetful: set[str | None] = set()  # sessions with a turn that only this log erased from
        handoff_ids = self._look_ahead()
        self.twins = HandoffTwins(log, export.header.salt, handoff_ids, self._project_key, self._erased_here)

    def command_for(self, event: Event) -> Command | None:
        """None for an event that is known here or is not carried over."""
        envelope, data, _ = event
        self._note(event)
        if (known := self._state.event(envelope.id)) and not _says_more(data, known):
            self.known += isinstance(data, types.TurnRecorded | types.TurnExtended | types.HandoffSaved)
            return None
        if data.merging == "left_out" or data.derived_from:
            return None
        if data.merging == "copied":
            return CopyEvent(event=event, project=self._project(envelope.project) if envelope.project else None)
        return self._translate(data, event)

    def _look_ahead(self) -> set[str]:
        handoff_ids = set()
        for _, (envelope, data, _) in self._export.decoded():
            match data:
                case types.HandoffSaved():
                    handoff_ids.add(envelope.id)
                case types.ProjectAliased() if envelope.project and not data.by_hand:
                    joined = [data.former, *(key for key, now in self._aliases.items() if now == data.former)]
                    self._aliases |= dict.fromkeys(joined, envelope.project)
                case types.TurnsAbandoned():
                    self._referred |= dict.fromkeys(data.turns)
                case types.SegmentOpened() if data.forked_from:
                    self._referred[data.forked_from] = None
        return handoff_ids

    def _note(self, event: Event) -> None:
        envelope, data, _ = event
        if envelope.id in self._referred:
            self._referred[envelope.id] = Event(envelope, data.model_copy(update={"body": None}), None)
        erased_here = envelope.id in self._erased_here
        match data:
            case types.TurnRecorded() if erased_here and envelope.id not in self._export.erased:
                self._forgetful.add(envelope.session)
            case types.HandoffSaved() if envelope.id in self._export.erased or not self._state.event(envelope.id):
                self.twins.pair(envelope, data, erased=envelope.id in self._export.erased)
            case types.RuntimeSessionChanged():
                place = data.body.model_dump() if data.body and not erased_here else {}
                self._sessions.setdefault(envelope.session, {}).update(
                    types.Place().model_dump() | place, host=data.host, automated=data.automated
                )
            case types.SegmentOpened() if data.forked_from and (parent := self._referred[data.forked_from]):
                self._sessions.setdefault(envelope.session, {}).update(forked=True, parent=parent.envelope.source_key)

    @singledispatchmethod
    def _translate(self, data: types.Payload, event: Event) -> Command | None:
        raise NotImplementedError(f"{data.type} is to be translated in a merge, and has no translation")

    @_translate.register
    def _turn(self, turn: types.TurnRecorded, event: Event) -> Command | None:
        envelope = event.envelope
        command = RecordTurn.of(
            session=self._session(envelope),
            parent=self._sessions.get(envelope.session, {}).get("parent"),
            timestamp=envelope.occurred_at,
            **turn.model_dump(
                include={"turn_id", "role", "kind", "agent", "revision", "results_at", "reader", "missed"}
            ),
            **(_content(turn.body) if turn.body else {"content": FORGOTTEN}),
            **self._vector(turn, event.vectors),
        )
        # A stored key joins several of a caller's keys, and may be longer than one of them may be.
        return command.model_copy(update={"source_key": envelope.source_key})

    @_translate.register
    def _extension(self, extension: types.TurnExtended, event: Event) -> Command | None:
        body = extension.body
        return ExtendTurn.of(**extension.model_dump(exclude={"body"}), **_content(body)) if body else None

    @_translate.register
    def _correction(self, corrected: types.TurnCorrected, event: Event) -> Command | None:
        body = corrected.body and SecretsMask().over(corrected.body)
        return CorrectTurn(correction=corrected.model_copy(update={"body": body}))

    @_translate.register
    def _abandonment(self, abandoned: types.TurnsAbandoned, event: Event) -> Command | None:
        keys = [turn.envelope.source_key for turn_id in abandoned.turns if (turn := self._referred[turn_id])]
        return _carry(event, AbandonTurns.of, source_keys=keys)

    @_translate.register
    def _split(self, opened: types.SegmentOpened, event: Event) -> Command | None:
        envelope = event.envelope
        if not was_requested(envelope):
            return None
        return _carry(
            event,
            Split.of,
            {"since": opened.since},
            key=envelope.family,
            session=self._session(envelope) if envelope.session else None,
            reason=opened.reason,
            source_key=envelope.source_key,
        )

    @_translate.register
    def _adoption(self, adoption: types.FamilyAdopted, event: Event) -> Command | None:
        return CarryAdoption.of(session=self._session(event.envelope), timestamp=event.envelope.occurred_at)

    @_translate.register
    def _alias(self, alias: types.ProjectAliased, event: Event) -> Command | None:
        # Two machines may have the same path for different things, so a folder that was only noted there takes nothing.
        if alias.former not in self._export.projects and self._state.get(ProjectHead, alias.former):
            return None
        if alias.by_hand:
            keys = [self._project(alias.former).key]
            gone = keys if alias.folder_gone and not self._named else []
            into = self._project(event.envelope.project)
            return MergeProjects.of(keys=keys, gone=gone, into=into, timestamp=event.envelope.occurred_at)
        return JoinKeys.of(project=self._project(alias.former), timestamp=event.envelope.occurred_at)

    @_translate.register
    def _compaction(self, compacted: types.ContextCompacted, event: Event) -> Command | None:
        envelope = event.envelope
        summary = compacted.body.summary if compacted.body else self._marker(envelope)
        return _carry(
            event,
            RecordCompaction.of,
            {"compression": compacted.compression},
            session=self._session(envelope),
            summary=None if envelope.session in self._forgetful else summary,  # it may retell what was forgotten
            source_key=envelope.id,
        )

    @_translate.register
    def _handoff(self, saved: types.HandoffSaved, event: Event) -> Command | None:
        envelope = event.envelope
        if envelope.id in self.twins.pairs:
            self.known += 1
            return None
        # With an id of its own, a marker replaces no handoff that stands here.
        text: dict[str, Any] = {"markdown": f"{FORGOTTEN} {envelope.id}"}
        if saved.body:
            if self.twins.is_outdated(envelope, saved):
                self.outdated.add(envelope.id)
                return None
            self.twins.add(envelope, saved)
            text = saved.body.model_dump(exclude={"outline"}) | {"handoff_id": stated_id(saved), "original": saved.body}
        place = {"project": self._project(envelope.project), "family": envelope.family}
        return _carry(event, SaveHandoff.of, {"written_at": saved.written_at}, **place, **text)

    @_translate.register
    def _supersession(self, superseded: types.ContentSuperseded, event: Event) -> Command | None:
        theirs = Reference.read(superseded.target)
        if theirs.event in self.outdated:
            return None
        if (passage := self.twins.local_passage(theirs, superseded.span)) is None:
            raise ContinuityError("it supersedes a section that is split otherwise here; use `supersede` here too")
        target, span = passage
        by = superseded.by and self._successor(Reference.read(superseded.by))
        return Carry(
            command=Supersede(target=str(target), span=span, by=by),
            type=superseded.type,
            source_key=event.envelope.source_key,
            occurred_at=event.envelope.occurred_at,
        )

    @_translate.register
    def _entity(self, entity: types.EntityActivated, event: Event) -> Command | None:
        name = entity.body.name if entity.body else self._marker(event.envelope)
        return _carry(event, ActivateEntity.of, project=self._project(event.envelope.project), name=name)

    @_translate.register
    def _concepts(self, touched: types.ConceptsTouched, event: Event) -> Command | None:
        counts = touched.body.counts if touched.body else {}
        return _carry(event, TouchConcepts.of, project=self._project(event.envelope.project), counts=counts)

    def _vector(self, turn: types.TurnRecorded, vectors: bytes | None) -> dict[str, Any]:
        """A supplied vector, unless its model's name stands for another width here."""
        if not vectors or self._state.other_width(turn):
            return {}
        return {
            "embedding": struct.unpack_from(f"<{len(vectors) // 4}f", vectors),
            "embedding_model": turn.embedding_model,
        }

    def _session(self, envelope: Envelope) -> dict[str, Any]:
        told = {name: value for name, value in self._sessions.get(envelope.session, {}).items() if name != "parent"}
        session = told | {"id": envelope.session, "project": self._project(envelope.project)}
        if not (family := envelope.family or "").startswith(KEYLESS):
            return session | {"key": family}
        first = family.removeprefix(KEYLESS)
        return session | {"continues": None if first == envelope.session else first}

    def _project(self, key: str | None) -> Project:
        key = key or DEFAULT_PROJECT
        return self._named or Project.of(key=self._aliases.get(key, key), formers=[key])

    def _project_key(self, key: str) -> str:
        return part_of(self._state, self._project(key).key)

    def _successor(self, theirs: Reference) -> str:
        """The section here that holds theirs, or else the whole handoff."""
        passage = self.twins.local_passage(theirs)
        return str(passage[0]) if passage else self.twins.local_id(theirs.event)

    def _marker(self, envelope: Envelope) -> str | None:
        return FORGOTTEN if envelope.id in self._export.erased else None


def _says_more(data: types.Payload, known: Envelope) -> bool:
    """A turn that was first read in mid-reply here may have been whole when it was first read there.

    A key that was merged by hand there may have another alias here, under the same id.
    """
    if isinstance(data, types.ProjectAliased):
        return data.by_hand
    if not isinstance(data, types.TurnRecorded) or not data.body:
        return False
    return data.revision > int(facts_of(known).get("revision", 0))


def _carry(event: Event, build: Callable[..., Command], facts: dict[str, Any] | None = None, **fields: Any) -> Command:
    command = build(timestamp=event.envelope.occurred_at, **fields)
    return Carry(command=command, type=event.data.type, source_key=event.envelope.source_key, facts=facts or {})


def _content(body: types.TurnBody) -> dict[str, object]:
    return vars(body) | {"tools": [vars(tool) for tool in body.tools], "item": given_item(body.item)}
