"""Turns a caller's write into a command, and its outcome into a receipt."""

from collections.abc import Iterable, Mapping
from typing import Any

from continuity.api.request import family_to_write, project_to_write
from continuity.api.store import Store
from continuity.commands.annotations import Supersede
from continuity.commands.command import Command
from continuity.commands.fields import in_zone
from continuity.commands.handoffs.confined import SaveConfinedHandoff
from continuity.commands.handoffs.save import SaveHandoff
from continuity.commands.projects.project import Project
from continuity.commands.sessions import ChangeSession, RecordCompaction
from continuity.commands.turns.arguments import turn_command
from continuity.commands.turns.record import RecordTurn
from continuity.commands.writer import Outcome
from continuity.events.envelope import facts_of
from continuity.events.errors import ContinuityError
from continuity.events.marks import Mark
from continuity.events.types import Model
from continuity.queries.scope import Scope
from continuity.queries.segments import active_segment
from continuity.queries.supersession_target import find_target


class Receipt(Model):
    position: int  # of the command's last event; for a duplicate, of the event that it led to the first time
    family_key: str | None
    segment_key: str | None
    duplicate: bool


class TurnReceipt(Receipt):
    turn_id: str
    mark: str
    scrubbed: bool  # a secret was taken out of what was sent


class HandoffReceipt(Receipt):
    project: str
    handoff_id: str
    number: int
    version: int


class Supersession(Model):
    position: int
    mark: str
    text: str  # what now counts as superseded; of a whole handoff, its title
    by: str | None
    duplicate: bool


def record_turn(store: Store, fields: Mapping[str, Any]) -> TurnReceipt:
    command, scrubbed = _turn(store, fields)
    [outcome] = store.record([command])
    return turn_receipt(command.turn_id, outcome, scrubbed=scrubbed)


def record_turns(store: Store, turns: Iterable[Mapping[str, Any]]) -> list[TurnReceipt]:
    if isinstance(turns, str | Mapping) or not isinstance(turns, Iterable):
        raise ContinuityError(f"turns: expected a list of objects, got {type(turns).__name__}")
    built = []
    for number, fields in enumerate(turns, 1):
        try:
            built.append(_turn(store, fields))
        except ContinuityError as error:
            raise ContinuityError(f"turn {number}: {error}") from None
    outcomes = store.record([command for command, _ in built])
    return [
        turn_receipt(command.turn_id, outcome, scrubbed=scrubbed)
        for (command, scrubbed), outcome in zip(built, outcomes, strict=True)
    ]


def _turn(store: Store, fields: Mapping[str, Any]) -> tuple[RecordTurn, bool]:
    with store.scrubbing() as scrubbing:
        return turn_command(fields, store.zone), scrubbing.changed


def record_compaction(store: Store, session_id: str, summary: str | None, request_id: str | None) -> Receipt:
    with store.scrubbing():
        command = RecordCompaction.of(session={"id": session_id}, summary=summary, request_id=request_id)
    return acknowledge(store, command)


def change_session(store: Store, session_key: str, session_id: str) -> Receipt:
    if session_key != session_id:  # a session may be adopted under its own id
        session_key = family_to_write(store, session_key) or session_key
    [outcome] = store.record([ChangeSession.of(session={"id": session_id, "key": session_key})])
    if outcome.envelope and outcome.envelope.segment:
        return Receipt(**_receipt_fields(outcome))

    def receipt(scope: Scope) -> Receipt:
        family = scope.named(None, session_key, exact=True).family
        return Receipt(
            position=outcome.envelope.position if outcome.envelope else scope.view.position,
            family_key=family,
            segment_key=active_segment(scope, family or ""),
            duplicate=outcome.duplicate,
        )

    return store.ask(receipt)


def acknowledge(store: Store, command: Command) -> Receipt:
    [outcome] = store.record([command])
    return Receipt(**_receipt_fields(outcome))


def save_handoff(
    store: Store, project: str | Project | None, family: str | None, *, timestamp: object = None, **fields: object
) -> HandoffReceipt:
    """`fields` are the other fields of `SaveHandoff`."""
    with store.scrubbing():
        command: Command = SaveHandoff.of(
            project=project_to_write(store, project),
            family=family_to_write(store, family),
            timestamp=in_zone(timestamp, store.zone),
            **fields,
        )
    if store.hide:
        command = SaveConfinedHandoff.of(
            handoff=command, hidden_families=store.ask(lambda scope: scope.view.hidden.families)
        )
    [outcome] = store.record([command])
    assert outcome.envelope and outcome.envelope.project
    facts = facts_of(outcome.envelope)
    return HandoffReceipt(
        project=store.state().project_key(outcome.envelope.project),
        handoff_id=facts["handoff_id"],
        number=facts["number"],
        version=facts["edition"],
        **_receipt_fields(outcome),
    )


def supersede(store: Store, mark: str, by: str | None, decision: str | None) -> Supersession:
    old, new = store.ask(
        lambda scope: (find_target(scope, mark, decision), None if by is None else find_target(scope, by))
    )
    [outcome] = store.handle([Supersede(target=old.reference, span=old.span, by=new.reference if new else None)])
    assert outcome.envelope
    return Supersession(
        position=outcome.envelope.position,
        mark=old.mark,
        text=old.text,
        by=new.mark if new else None,
        duplicate=outcome.duplicate,
    )


def turn_receipt(turn_id: str, outcome: Outcome, *, scrubbed: bool) -> TurnReceipt:
    fields = _receipt_fields(outcome)
    return TurnReceipt(turn_id=turn_id, mark=str(Mark("t", fields["position"])), scrubbed=scrubbed, **fields)


def _receipt_fields(outcome: Outcome) -> dict[str, Any]:
    assert outcome.envelope
    return {
        "position": outcome.envelope.position,
        "family_key": outcome.family,
        "segment_key": outcome.envelope.segment,
        "duplicate": outcome.duplicate,
    }
