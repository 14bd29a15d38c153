"""Writing: turns, sessions, splits, compactions, handoffs and the entity."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from continuity.api.store import Methods
from continuity.commands.command import Command
from continuity.commands.focus import ActivateEntity
from continuity.commands.handoffs import SaveHandoff
from continuity.commands.sessions import ChangeSession, RecordCompaction, Split
from continuity.commands.turns.arguments import turn_command
from continuity.commands.writer import Outcome
from continuity.events.envelope import facts_of
from continuity.events.errors import ContinuityError
from continuity.events.times import Timestamp, to_milliseconds
from continuity.events.types import Model, Role, SplitReason
from continuity.queries.segments import active_segment


class Receipt(Model):
    position: int  # of the command's last event; for a duplicate, of the event that it led to the first time
    family_key: str | None
    segment_key: str | None
    duplicate: bool


class TurnReceipt(Receipt):
    turn_id: str


class HandoffReceipt(Receipt):
    project: str
    handoff_id: str
    number: int
    version: int


class Recording(Methods):
    def record_turn(
        self,
        session_id: str,
        role: Role,
        content: str,
        session_key: str | None = None,
        project: str | None = None,
        turn_id: str | None = None,
        timestamp: Timestamp | None = None,
        speaker: str | None = None,
        tools: Sequence[Mapping[str, Any]] = (),
        embedding: Sequence[float] | None = None,
        embedding_model: str | None = None,
    ) -> TurnReceipt:
        """Append one turn, and return once it is on disk. A repeated `turn_id` is a duplicate and changes nothing."""
        command = turn_command(
            {
                "session_id": session_id,
                "role": role,
                "content": content,
                "session_key": session_key,
                "project": project,
                "turn_id": turn_id,
                "timestamp": self._in_zone(timestamp),
                "speaker": speaker,
                "tools": tools,
                "embedding": embedding,
                "embedding_model": embedding_model,
            }
        )
        [outcome] = self._store.handle([command])
        return TurnReceipt(turn_id=command.turn_id, **_receipt_fields(outcome))

    def record_turns(self, turns: Iterable[Mapping[str, Any]]) -> list[TurnReceipt]:
        """Append turns with the fields of `record_turn` in one commit: all of them, or none if one is bad."""
        if isinstance(turns, str | Mapping) or not isinstance(turns, Iterable):
            raise ContinuityError(f"turns: expected a list of objects, got {type(turns).__name__}")
        commands = []
        for number, fields in enumerate(turns, 1):
            try:
                if self._store.settings.timezone and isinstance(fields, Mapping):
                    fields = {**fields, "timestamp": self._in_zone(fields.get("timestamp"))}
                commands.append(turn_command(fields))
            except ContinuityError as error:
                raise ContinuityError(f"turn {number}: {error}") from None
        return [
            TurnReceipt(turn_id=command.turn_id, **_receipt_fields(outcome))
            for command, outcome in zip(commands, self._store.handle(commands), strict=True)
        ]

    def change_session(self, session_key: str, session_id: str) -> Receipt:
        """Note that a family goes on under a new runtime id, or adopt a session that had no key. Nothing splits."""
        [outcome] = self._store.handle([ChangeSession.of(session={"id": session_id, "key": session_key})])
        if outcome.envelope and outcome.envelope.segment:
            return Receipt(**_receipt_fields(outcome))
        return self._store.ask(
            lambda scope: Receipt(
                position=outcome.envelope.position if outcome.envelope else scope.view.position,
                family_key=scope.family,
                segment_key=active_segment(scope, scope.family or ""),
                duplicate=outcome.duplicate,
            ),
            family=session_key,
        )

    def split(
        self,
        session_key: str,
        reason: SplitReason = "reset",
        timestamp: Timestamp | None = None,
        request_id: str | None = None,
    ) -> Receipt:
        """Open a new segment in the family at once. A repeated `request_id` is a duplicate."""
        if session_key is None:
            raise ContinuityError("session_key: name the family to split")
        once = {} if request_id is None else {"request_id": request_id}
        return self._acknowledge(Split.of(key=session_key, reason=reason, timestamp=self._in_zone(timestamp), **once))

    def record_compaction(self, session_id: str, summary: str | None = None) -> Receipt:
        """Note that the runtime compacted its context. Nothing splits."""
        return self._acknowledge(RecordCompaction.of(session={"id": session_id}, summary=summary))

    def save_handoff(
        self,
        markdown: str,
        project: str | None = None,
        family: str | None = None,
        handoff_id: str | None = None,
        timestamp: Timestamp | None = None,
    ) -> HandoffReceipt:
        """Save a Markdown note. New text under a known id, or under a known number, is a new version."""
        fields = {"project": project, "family": family, "handoff_id": handoff_id, "timestamp": self._in_zone(timestamp)}
        return self._save(SaveHandoff.of(markdown=markdown, **fields))

    def set_entity(self, name: str | None, project: str | None = None) -> Receipt:
        """Set the subject that the project's restores lean towards. None clears it."""
        return self._acknowledge(ActivateEntity.of(name=name, project=project))

    def _in_zone(self, timestamp: Timestamp | None) -> Timestamp | None:
        """A command takes a time with no offset for the machine's, and names a bad one itself."""
        if timestamp is not None and self._store.settings.timezone:
            with suppress(ContinuityError):
                return to_milliseconds(timestamp, self._store.zone)
        return timestamp

    def _acknowledge(self, command: Command) -> Receipt:
        [outcome] = self._store.handle([command])
        return Receipt(**_receipt_fields(outcome))

    def _save(self, command: Command) -> HandoffReceipt:
        [outcome] = self._store.handle([command])
        assert outcome.envelope and outcome.envelope.project
        facts = facts_of(outcome.envelope)
        return HandoffReceipt(
            project=outcome.envelope.project,
            handoff_id=facts["handoff_id"],
            number=facts["number"],
            version=facts["edition"],
            **_receipt_fields(outcome),
        )


def _receipt_fields(outcome: Outcome) -> dict[str, Any]:
    assert outcome.envelope
    return {
        "position": outcome.envelope.position,
        "family_key": outcome.family,
        "segment_key": outcome.envelope.segment,
        "duplicate": outcome.duplicate,
    }
