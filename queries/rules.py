"""Which rules stand at a moment: those pinned or noticed, less the retired ones and the repeats."""

import re
import unicodedata
from collections import defaultdict
from datetime import datetime
from typing import Literal, NamedTuple

from continuity.analysis.forgetting.masking import FORGOTTEN
from continuity.events.marks import Mark
from continuity.events.times import to_datetime
from continuity.events.types import Model
from continuity.projections.tables.turns import NOT_ABANDONED
from continuity.projections.view import VISIBLE
from continuity.queries.chats import chat_families
from continuity.queries.scope import Scope

Origin = Literal["user", "agent", "noticed"]
ORIGINS: tuple[Origin, ...] = ("user", "agent", "noticed")  # the weightiest first

_BY_A_PROGRAM = """(coalesce((SELECT automated FROM sessions WHERE session = rules.session AND position < rules.position
    ORDER BY position DESC LIMIT 1), FALSE) OR EXISTS (SELECT 1 FROM session_corrections
    WHERE session = rules.session AND position > rules.position AND position <= :position))"""


class Rule(Model):
    mark: str  # of a noticed rule, its turn's
    text: str
    pinned: bool  # remembered on purpose; otherwise noticed in a prompt
    by_agent: bool  # an agent pinned it, through MCP
    project: str | None  # None for all projects
    timestamp: datetime


class RuleRow(NamedTuple):
    time: int
    position: int
    span_start: int
    span_end: int
    id: str
    project: str | None  # its present key
    family: str | None
    origin: Origin
    text: str

    @property
    def pinned(self) -> bool:
        return self.origin != "noticed"

    @property
    def mark(self) -> str:
        return str(Mark("r" if self.pinned else "t", self.position))

    @property
    def wording(self) -> str:
        return wording_of(self.text)


def wording_of(text: str) -> str:
    """What two texts share if they are one rule."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".!。！")


def list_rules(scope: Scope) -> list[Rule]:
    return [
        Rule(
            mark=row.mark,
            text=row.text,
            pinned=row.pinned,
            by_agent=row.origin == "agent",
            project=row.project,
            timestamp=to_datetime(row.time),
        )
        for row in standing_rules(scope)
    ]


def standing_rules(scope: Scope) -> list[RuleRow]:
    """By origin, and then oldest first. Of equal texts the weightiest stays, and of those the widest and earliest."""
    kept: dict[tuple[str | None, str], RuleRow] = {}
    for row in sorted(unretired_rules(scope), key=lambda row: (ORIGINS.index(row.origin), bool(row.project), row)):
        if (None, row.wording) not in kept:
            kept.setdefault((None if scope.project else row.project, row.wording), row)
    return sorted(kept.values(), key=lambda row: (ORIGINS.index(row.origin), row))


def unretired_rules(scope: Scope) -> list[RuleRow]:
    """With the repeats."""
    where = f"(project IS NULL OR {scope.where_project}) AND {NOT_ABANDONED} AND NOT {_BY_A_PROGRAM}"
    rows = _without_other_people(scope, rules_where(scope, where, **scope.values))
    retirements = _retirements(scope, rows)
    return [
        row
        for row in rows
        if re.search(r"\w", row.text.replace(FORGOTTEN, ""))
        and not any(each.covers(row) for each in retirements[row.wording])
    ]


def rules_where(scope: Scope, condition: str, **values: object) -> list[RuleRow]:
    view = scope.view
    shown = f"{view.project_shown} AND (family IS NULL OR {view.family_shown})"
    sql = f"SELECT {', '.join(RuleRow._fields)} FROM rules WHERE {condition} AND {VISIBLE} AND {shown}"
    sql += " ORDER BY position, span_start"
    rows = map(RuleRow._make, view.rows(sql, **values))
    return [row._replace(project=row.project and scope.names.project(row.project)) for row in rows]


def pinned_at(scope: Scope, position: int) -> RuleRow | None:
    """Whether or not it still stands."""
    return next(iter(rules_where(scope, "position = :at AND origin != 'noticed'", at=position)), None)


def _without_other_people(scope: Scope, rows: list[RuleRow]) -> list[RuleRow]:
    """Each chat may be another person's. So may each keyed family, to a caller who reads one family alone."""
    own = scope.families or ()
    others = {row.family for row in rows if row.family and row.family not in own}
    apart = others & chat_families(scope) if others else set()
    apart |= set(filter(scope.keeps_out, others))
    return [row for row in rows if row.family not in apart]


class _Retirement(NamedTuple):
    time: int
    position: int
    rule: RuleRow

    def covers(self, twin: RuleRow) -> bool:
        """A rule takes its earlier repeats along, or one of them would step into its place."""
        if twin.pinned:
            is_peer = self.rule.pinned and twin.project == self.rule.project
            return is_peer and twin.position < self.position
        is_earlier = twin == self.rule or (twin.time, twin.position) < (self.time, self.position)
        return is_earlier and self.rule.project in (None, twin.project)


def _retirements(scope: Scope, rows: list[RuleRow]) -> defaultdict[str, list[_Retirement]]:
    """By wording."""
    by_event, found = defaultdict(list), defaultdict(list)
    for row in rows:
        by_event[row.id].append(row)
    for time, position, target, start, end in scope.view.rows(
        f"""SELECT time, position, target, span_start, span_end FROM retractions
            WHERE target IN (SELECT id FROM rules) AND kind = 'superseded' AND {VISIBLE}"""
    ):
        for row in by_event[target]:
            if start is None or (start < row.span_end and row.span_start < end):
                found[row.wording].append(_Retirement(time, position, row))
    return found
