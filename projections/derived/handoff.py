"""Derives a handoff from a segment's turns, for when nobody saved one. It quotes, and uses no model.

It is worked out on request from the turns visible at a moment, so it is right as of any moment.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from continuity.analysis.speech_acts import is_correction
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip
from continuity.events.marks import Mark
from continuity.projections.derived import wording
from continuity.projections.derived.activity import Activity, activity_of
from continuity.projections.derived.lines import Line, join_lines
from continuity.projections.tables.clock import Clock
from continuity.projections.tables.handoffs import handoffs_where
from continuity.projections.tables.turn_path import ON_THE_PATH, turn_path
from continuity.projections.tables.turns import IN_ORDER, Turn, turns_where
from continuity.projections.view import VISIBLE, View

_STRAY_COMMAND = re.compile(r"/\w+\s*")
_FIRST_PROMPTS = 5
_FIRST_EXCHANGES, _LAST_EXCHANGES = 3, 12
_LAST_AGREEMENTS, _LAST_CORRECTIONS = 8, 12


class Setting(NamedTuple):
    """Where a runtime session ran."""

    host: str | None = None
    directory: str | None = None
    branch: str | None = None


class DerivedSection(NamedTuple):
    name: str
    lines: list[Line]

    @property
    def text(self) -> str:
        return join_lines(self.lines)


class DerivedHandoff(NamedTuple):
    mark: str
    segment: str
    title: str
    last_turn: Turn
    length: int
    setting: Setting
    activity: Activity
    sections: list[DerivedSection]


def derive(view: View, segment: str, projects: Sequence[str] | None) -> DerivedHandoff | None:
    """Covers the segment, or what came after the handoff saved in it. None where that leaves nothing to tell."""
    saved, clock = handoffs_where(view, "segment = :segment", segment=segment), Clock(view)
    since = max(((clock.recency(each.position, each.time), each.position) for each in saved), default=(-1, 0))
    turns, length = turn_path(view, [segment], projects, since)
    activity = activity_of(turns)
    if not length or not activity.exchanges or (saved and not activity.has_prompt):
        return None
    setting = setting_of(view, turns[-1])
    sections: dict[str, Iterable[Line]] = {
        "CONTEXT": _context(activity),
        "WORK": _work(activity),
        "DECISIONS": _decisions(activity),
        "STATE": _state(activity),
        "THREADS": _threads(activity),
        "FILES": [Line(wording.listed_files(list(activity.edits), setting.directory))] if activity.edits else [],
    }
    position = view.value("SELECT position FROM segments WHERE segment = :segment", segment=segment)
    return DerivedHandoff(
        mark=str(Mark("s", position)),
        segment=segment,
        title=_title(activity),
        last_turn=turns[-1],
        length=length,
        setting=setting,
        activity=activity,
        sections=[DerivedSection(name, told) for name, parts in sections.items() if (told := list(parts))],
    )


def setting_of(view: View, turn: Turn) -> Setting:
    rows = view.rows(
        f"""SELECT host, directory, branch FROM sessions
            WHERE session = :session AND time <= :at AND {VISIBLE} ORDER BY time DESC, position DESC LIMIT 1""",
        session=turn.session,
        at=turn.time,
    )
    return Setting(*rows[0]) if rows else Setting()


def opening_request(activity: Activity) -> Turn | None:
    """The first thing asked for in the person's own words, else the first command or prompt of any kind."""
    requests = [each.prompt for each in activity.exchanges if each.prompt and each.is_request]
    in_words = [each for each in requests if each.kind == "message" and not _STRAY_COMMAND.fullmatch(each.content)]
    return next(iter([*in_words, *requests, *(each.prompt for each in activity.exchanges if each.prompt)]), None)


def first_request(view: View, segment: str, condition: str, **values: object) -> Turn | None:
    """As `opening_request`, but from the segment's first few prompts that meet the condition, so that it is cheap."""
    prompts = f"segment = :segment AND role = 'user' AND {ON_THE_PATH} AND {condition}"
    return opening_request(activity_of(turns_where(view, prompts, IN_ORDER, _FIRST_PROMPTS, segment=segment, **values)))


def _title(activity: Activity) -> str:
    first = opening_request(activity) or activity.exchanges[0].replies[0]
    return clip(one_line(first.content[:400]), 22)


def _context(activity: Activity) -> Iterator[Line]:
    if first := opening_request(activity):
        yield Line(f"Asked: {wording.quoted(first, 110)}", (first.mark,))


def _work(activity: Activity) -> Iterator[Line]:
    first = opening_request(activity)
    told = [
        each
        for each in activity.exchanges
        if each.replies or (each.is_request and each.prompt and each.prompt.kind == "message")
    ]
    skipped = len(told) - _FIRST_EXCHANGES - _LAST_EXCHANGES
    for index, exchange in enumerate(told):
        if skipped > 0 and _FIRST_EXCHANGES <= index < _FIRST_EXCHANGES + skipped:
            if index == _FIRST_EXCHANGES:
                yield Line(f"- [… {skipped} more exchanges]")
            continue
        prompt, parts = exchange.prompt, []
        if prompt and (prompt is not first or index) and exchange.is_request:
            parts.append(
                Line(
                    f"Asked: {wording.quoted(prompt, 16 if exchange.corrects or prompt is first else 45)}",
                    (prompt.mark,),
                )
            )
        if concluded := wording.conclusion(exchange, 150 if exchange is told[-1] else 60):
            parts.append(Line(f"Agent: {concluded[0]}", (concluded[1].mark,)))
        yield from (part.after(prefix) for part, prefix in zip(parts, ("- ", "  "), strict=False))


def _decisions(activity: Activity) -> Iterator[Line]:
    accepted = [exchange for exchange in activity.exchanges if exchange.accepts][-_LAST_AGREEMENTS:]
    yield from filter(None, map(wording.agreement, accepted))
    corrections = activity.corrections
    if corrections:
        yield Line("The user's corrections and answers, word for word:")
        kept = weightiest(corrections, _LAST_CORRECTIONS)
        if len(kept) < len(corrections):
            yield Line(f"- [… {len(corrections) - len(kept)} more]")
        yield from map(wording.correction, kept)


def weightiest(corrections: Sequence[Turn], most: int) -> list[Turn]:
    """The latest, in order. What says "no" outlasts what merely followed an interruption."""
    ranked = sorted(corrections, key=lambda turn: turn.kind != "message" or is_correction(turn.content))
    return [turn for turn in corrections if turn in ranked[-most:]]


def _state(activity: Activity) -> Iterator[Line]:
    for run in wording.last_checks(activity)[-1:]:
        if not run.failed:
            yield wording.outcome(activity, run).after("Last check: ")
    if activity.commits:
        commit = activity.commits[-1]
        later = ", with edits after it" if activity.edited_after(commit.turn) else ""
        yield Line(f'Committed as {commit.hash}, "{clip(commit.subject, 25)}"{later}', (commit.turn.mark,))
    elif activity.edits:
        yield Line("No commit was seen.")


def _threads(activity: Activity) -> Iterator[Line]:
    if stopped := wording.loose_end(activity):
        yield stopped.after("- ")
    for run in wording.last_checks(activity):
        if run.failed:
            yield wording.outcome(activity, run).after("- Last failing check: ")
    for item in activity.plan.values():
        if item.status != "done" and activity.planned_in:
            yield Line(f"- Plan, {item.status}: {clip(item.text, 40)}", (activity.planned_in.mark,))
