"""The views that `sql` reads: their columns, which are a public promise, and their rows within a scope."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from continuity.events.envelope import facts_of
from continuity.events.log import Log
from continuity.events.marks import mark_of
from continuity.events.times import to_datetime, to_milliseconds
from continuity.projections.tables.handoffs import LATEST_VERSION
from continuity.projections.tables.turns import CURRENT, IN_ORDER, NOT_ABANDONED, turns_where
from continuity.queries.audit.log import entry
from continuity.queries.scope import Scope
from continuity.queries.segments import list_segments

Rows = Iterable[Sequence[Any]]

_INTEGERS = {"position", "number", "version", "abandoned", "active", "error", "rejected"}
_TIMES = ("time", "recorded_at", "written_at")


class SqlView(NamedTuple):
    names: str
    read: Callable[[Scope, Log, Sequence[str]], Rows]  # the given columns, with keys and times as they are stored

    @property
    def columns(self) -> dict[str, type]:
        return {name: int if name in _INTEGERS else str for name in self.names.split()}

    def rows(self, scope: Scope, log: Log, columns: Sequence[str]) -> Iterator[list[Any]]:
        """The given columns, with the keys that projects and families have at that moment, and with times as text."""
        spellings: dict[str, Callable[[Any], str]] = {"project": scope.names.project, "family": scope.names.family}
        spellings |= dict.fromkeys(_TIMES, _iso_time)
        spelled = [(index, spellings[name]) for index, name in enumerate(columns) if name in spellings]
        for row in map(list, self.read(scope, log, columns)):
            for index, spell in spelled:
                row[index] = None if row[index] is None else spell(row[index])
            yield row


def _iso_time(milliseconds: int) -> str:
    """In UTC and always of one length, so that times sort and compare as text."""
    return to_datetime(milliseconds).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _turns(scope: Scope, log: Log, columns: Sequence[str]) -> Rows:
    computed = {"mark": "'t' || origin", "position": "origin", "abandoned": f"NOT ({NOT_ABANDONED})"}
    return _select(scope, columns, computed, f"turns WHERE {scope.where} AND {CURRENT}")


def _handoffs(scope: Scope, log: Log, columns: Sequence[str]) -> Rows:
    computed = {"mark": "'h' || position", "version": "edition", "content": "markdown"}
    return _select(scope, columns, computed, f"handoffs WHERE {scope.where_handoffs} AND {LATEST_VERSION}")


def _select(scope: Scope, columns: Sequence[str], computed: Mapping[str, str], source: str) -> Rows:
    expressions = ", ".join(computed.get(name, name) for name in columns)
    return scope.view.cursor(f"SELECT {expressions} FROM {source}", **scope.values)


def _tool_calls(scope: Scope, log: Log, columns: Sequence[str]) -> Rows:
    with_calls = f"{scope.where} AND origin IN (SELECT turn FROM tool_calls)"
    for turn in turns_where(scope.view, with_calls, IN_ORDER, -1, **scope.values):
        of_turn = turn._asdict() | {"mark": turn.mark}
        for number, call in enumerate(turn.tools, 1):
            row = of_turn | vars(call) | {"number": number, "input": orjson.dumps(call.input).decode()}
            yield [row[name] for name in columns]


def _segments(scope: Scope, log: Log, columns: Sequence[str]) -> Rows:
    for each in list_segments(scope):
        if each.project not in scope.view.hidden.projects:  # it may have opened in another project
            keys = {"family": each.family_key, "segment": each.segment_key}
            row = vars(each) | keys | {"time": to_milliseconds(each.opened_at)}
            yield [row[name] for name in columns]


def _events(scope: Scope, log: Log, columns: Sequence[str]) -> Rows:
    for record in log.scan(scope.selection):
        envelope = record.envelope
        if not scope.view.hidden.covers(envelope):
            row = envelope._asdict() | {"mark": mark_of(envelope.type, envelope.position), "time": envelope.occurred_at}
            if "facts" in columns:
                row["facts"] = orjson.dumps(facts_of(envelope)).decode()
            if "summary" in columns:
                row["summary"] = entry(log, record).summary
            yield [row[name] for name in columns]


VIEWS = {
    "turns": SqlView(
        "mark position time project family segment session turn_id role kind agent speaker abandoned content", _turns
    ),
    "tool_calls": SqlView("mark number time project family name input output error rejected", _tool_calls),
    "segments": SqlView("mark time project family segment reason active", _segments),
    "handoffs": SqlView(
        "mark position time written_at project family segment handoff_id number version title content", _handoffs
    ),
    "events": SqlView("mark position time recorded_at project family segment session id type facts summary", _events),
}
