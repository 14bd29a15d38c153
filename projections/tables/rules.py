"""The rules that were pinned, and the sentences of prompts that read as lasting instructions."""

import sqlite3
from collections.abc import Sequence

from continuity.analysis.rules.noticing import lasting_instructions
from continuity.events.envelope import Event
from continuity.events.types import RulePinned, TurnRecorded
from continuity.projections.projector import TableProjector


class RulesProjector(TableProjector):
    name = "rules"
    version = 1  # raise it with any change to the cues
    schema = {
        # A noticed rule has its turn's position and id, and a span within it. A rule for all has no project.
        "rules": (
            """CREATE TABLE rules (position INTEGER, time INTEGER, id TEXT, project TEXT, family TEXT, session TEXT,
                origin TEXT, span_start INTEGER, span_end INTEGER, text TEXT)""",
        ),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        rows = []
        for envelope, data, _ in events:
            if type(data) is TurnRecorded and data.body and _is_typed(data):
                origin, text = "noticed", data.body.content
                spans = lasting_instructions(text)
            elif type(data) is RulePinned and data.body:
                origin, text = "agent" if data.by_agent else "user", data.body.text
                spans = [(0, len(text))]
            else:
                continue
            event = (envelope.position, envelope.occurred_at, envelope.id)
            place = (envelope.project, envelope.family, envelope.session)
            rows += [(*event, *place, origin, start, end, text[start:end]) for start, end in spans]
        db.executemany("INSERT INTO rules VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _is_typed(turn: TurnRecorded) -> bool:
    return turn.role == "user" and turn.kind in ("message", "rejection") and not turn.agent
