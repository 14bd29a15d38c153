"""Opens a mark: a turn among its neighbours, a handoff, a segment's derived handoff, or any other event."""

from collections.abc import Iterator
from datetime import datetime

import orjson

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip
from continuity.events.envelope import Envelope, Record, decode
from continuity.events.errors import NotFoundError
from continuity.events.log import Log
from continuity.events.marks import Mark, mark_for, mark_of
from continuity.events.times import to_datetime
from continuity.events.types import Model, RestoreServed, Role, RulePinned, ToolCall, TurnKind
from continuity.projections.derived.handoff import derive_from
from continuity.projections.tables.annotations import is_abandoned
from continuity.projections.tables.handoffs import sections_of
from continuity.projections.tables.turn_path import turn_path
from continuity.projections.tables.turns import IN_ORDER, NEWEST_FIRST, Turn, turns_where
from continuity.queries.audit.log import entry
from continuity.queries.restore.cuts import keep_start
from continuity.queries.restore.parts import dotted, from_derived
from continuity.queries.rules import pinned_at, unretired_rules
from continuity.queries.scope import Scope
from continuity.queries.wording import author, inert, minute, room_inside, wrapped

_NEIGHBOUR_TOKENS = 300


class ShownTurn(Model):
    mark: str
    turn_id: str
    role: Role
    kind: TurnKind
    speaker: str | None
    content: str
    tools: list[ToolCall]
    timestamp: datetime
    abandoned: bool


class Shown(Model):
    mark: str
    text: str
    turns: list[ShownTurn]


def show(scope: Scope, log: Log, text: str, around: int, budget: int | None) -> Shown:
    asked = Mark.read(text)
    record = log.at(asked.position) if asked.position <= scope.view.position else None
    if record is None or not _in_scope(scope, record.envelope):
        raise NotFoundError(f"there is no {text} here; `continuity log` lists the marks")
    mark = mark_of(record.envelope.type, asked.position)
    if asked.letter not in ("e", mark[0]):
        raise NotFoundError(f"there is no {text}; position {asked.position} is {mark}")
    turns = _turns_around(scope, record.envelope.id, around)
    if turns:
        body = "\n\n".join(_turn_blocks(scope, turns, asked.position, budget))
    else:
        opened = _handoff(scope, asked) or _segment(scope, record.envelope) or _rule(scope, asked)
        body = opened or _event(scope, log, record)
    project = scope.names.label(record.envelope.project) if record.envelope.project else None
    return Shown(
        mark=mark + (f".{asked.ordinal}" if asked.ordinal else ""),
        text=_within(budget, inert(body), project),
        turns=[_shown(scope, turn) for turn in turns],
    )


def _in_scope(scope: Scope, envelope: Envelope) -> bool:
    keys = ((envelope.project, scope.projects), (envelope.family, scope.families))
    is_for_all = envelope.type == RulePinned.type and envelope.project is None
    is_allowed = is_for_all or all(not allowed or key in allowed for key, allowed in keys)
    return is_allowed and envelope.occurred_at <= scope.view.time and not scope.view.hidden.covers(envelope)


def _within(budget: int | None, body: str, project: str | None) -> str:
    if budget is None:
        return wrapped(body, project=project)
    room = room_inside(budget, project=project)
    return wrapped(keep_start(body, room), project=project) if room > 0 else clip(body, budget)


def _turns_around(scope: Scope, event_id: str, around: int) -> list[Turn]:
    found = turns_where(scope.view, "id = :id", id=event_id)
    if not found:
        return []
    turn = found[0]
    thread = "segment IS :segment AND session = :session AND agent IS :agent AND +project = :project AND (time, origin)"
    values = {name: getattr(turn, name) for name in ("segment", "session", "agent", "project", "origin")} | {
        "at": turn.time
    }
    before = turns_where(scope.view, f"{thread} < (:at, :origin)", NEWEST_FIRST, around, **values)
    return [*before[::-1], turn, *turns_where(scope.view, f"{thread} > (:at, :origin)", IN_ORDER, around, **values)]


def _turn_blocks(scope: Scope, turns: list[Turn], centre: int, budget: int | None) -> Iterator[str]:
    """The marked turn in full and its neighbours in short. Under a budget, it gets half of the room."""
    for turn in turns:
        is_centre = turn.origin == centre
        remarks = [
            turn.kind * (turn.kind != "message"),
            turn.about or "",
            "abandoned" * is_abandoned(scope.view, turn.id),
        ]
        heading = f"{'▶ ' * is_centre}{dotted([minute(scope, turn.time), author(turn), *remarks])} [{turn.mark}]"
        text = "\n".join(filter(None, [turn.content, *(_tool(tool, in_full=is_centre) for tool in turn.tools)]))
        if is_centre:
            room = budget and budget // 2
        else:
            room = min(_NEIGHBOUR_TOKENS, max(budget // (2 * len(turns)) - 20, 10)) if budget else _NEIGHBOUR_TOKENS
        yield f"{heading}\n{keep_start(text, room) if room else text}"


def _tool(tool: ToolCall, *, in_full: bool) -> str:
    arguments = tool.input if isinstance(tool.input, str) else orjson.dumps(tool.input).decode()
    call = f"{tool.name}({arguments if in_full else clip(one_line(arguments), 30)})"
    verdict = " (rejected)" if tool.rejected else " (failed)" if tool.error else ""
    return f"→ {call}{verdict}" + (f"\n{tool.output}" if in_full and tool.output else "")


def _handoff(scope: Scope, mark: Mark) -> str | None:
    for number, version, written_at, replaced_at, replaced_time, markdown in scope.view.rows(
        "SELECT number, edition, written_at, replaced_at, replaced_time, markdown FROM handoffs WHERE position = :at",
        at=mark.position,
    ):
        edited = replaced_at is not None and replaced_at <= scope.view.position and replaced_time <= scope.view.time
        facts = [
            minute(scope, written_at),
            f"saved handoff {number}, version {version}",
            "since edited" * edited,
        ]
        if mark.ordinal is None:
            return f"{dotted(facts)}\n\n{markdown.strip()}"
        for section in sections_of(scope.view, mark.position):
            if section.ordinal == mark.ordinal:
                return f"{dotted([*facts, section.heading or section.name])}\n\n{section.text}"
        whole = Mark("h", mark.position)
        raise NotFoundError(f"{whole} has no section {mark.ordinal}; `show {whole}` opens all of it")
    return None


def _segment(scope: Scope, envelope: Envelope) -> str | None:
    if envelope.type != "segment_opened" or not envelope.segment:
        return None
    derived = derive_from(scope.view, turn_path(scope.view, [envelope.segment], scope.projects), envelope.segment)
    if derived is None:
        return None
    return "\n\n".join(
        [from_derived(scope, derived).heading, *(f"{each.name}:\n{each.text}" for each in derived.sections)]
    )


def _rule(scope: Scope, mark: Mark) -> str | None:
    if (rule := pinned_at(scope, mark.position)) is None:
        return None
    facts = [
        minute(scope, rule.time),
        f"a rule pinned by {'an agent' if rule.origin == 'agent' else 'the user'}",
        "for all projects" * (rule.project is None),
        "retired" * (rule not in unretired_rules(scope)),
    ]
    return f"{dotted(facts)}\n\n{rule.text}"


def _event(scope: Scope, log: Log, record: Record) -> str:
    told = entry(log, record)
    lines = [dotted([minute(scope, record.envelope.occurred_at), told.type, told.session_id or ""]), told.summary]
    data = decode(record).data
    if isinstance(data, RestoreServed):
        # A record by 0.1.0 may name other projects' events, as it took words such as `t2,` for marks.
        own = scope.within(record.envelope.project or scope.project)
        lines[1:] = [
            data.circumstances,
            "",
            *filter(None, (_quoted_then(own, log, reference) for reference in data.shown)),
        ]
    elif summary := scope.view.value("SELECT summary FROM compactions WHERE position = :at", at=told.position):
        lines[1] = summary
    return "\n".join(lines)


def _quoted_then(scope: Scope, log: Log, reference: str) -> str | None:
    """An injection stores no text, so what it showed is looked up, and stays forgotten if it has been erased."""
    text = mark_for(log, reference)
    if text is None or (record := log.at((mark := Mark.read(text)).position)) is None:
        return None
    if not _in_scope(scope, record.envelope):
        return None
    sections = [each for each in sections_of(scope.view, mark.position) if each.ordinal == mark.ordinal]
    if sections:
        return f"- [{text}] {sections[0].name}: {clip(one_line(sections[0].text), 40)}"
    return f"- [{text}] {'derived handoff' if mark.letter == 's' else entry(log, record).summary}"


def _shown(scope: Scope, turn: Turn) -> ShownTurn:
    return ShownTurn(
        mark=turn.mark,
        turn_id=turn.turn_id,
        role=turn.role,
        kind=turn.kind,
        speaker=turn.speaker,
        content=turn.content,
        tools=turn.tools,
        timestamp=to_datetime(turn.time),
        abandoned=is_abandoned(scope.view, turn.id),
    )
