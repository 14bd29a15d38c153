"""Recall: the best turns for a query, in order of time, quoted within a budget and cited by their marks."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from continuity.analysis.scoring.overlays import joined_overlays
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.passages import Quotable, excerpt, excerpts
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.events.times import to_datetime
from continuity.events.types import Model, Role
from continuity.projections.tables.analyses import Analysis, analyses_of
from continuity.projections.tables.handoffs import handoffs_where
from continuity.projections.tables.search import tool_text
from continuity.queries.after_error import Failure, Step, failure_in, steps_after
from continuity.queries.ranking.exact import spaced
from continuity.queries.ranking.query import Query
from continuity.queries.ranking.sections import SectionMatch, rank_sections
from continuity.queries.ranking.turns import Ranking, TurnMatch, rank_turns
from continuity.queries.scope import Scope
from continuity.queries.superseded import Supersessions, annotated, whole_label
from continuity.queries.wording import Notice, author, day, inert, room_inside, wrapped

_NOTHING = "No turn matches."
_QUOTE_TOKENS = 250  # for each hit, where there is no budget
_TOOL_TOKENS = 120
_TOKENS_A_HIT = 10  # a budget is offered one match for every so many of its tokens
_MOST_HITS, _MOST_SECTIONS = 500, 2
_TERSE_BELOW = 200  # a budget this small has no room for the notice
_TELLING_OVERLAY = 4  # below this score an overlay says little of a turn
_MOST_REPEATS_NAMED = 3
_MOST_ERRORS, _SEARCHED_FOR_ERRORS = 4, 12  # of the best matches
_ERROR_FIRST = 2.0  # in log odds; what followed makes no sense without it
_STEP_TOKENS = 80  # for each turn that followed an error, where there is no budget
_THEN = "  then "

_Line = tuple[str, Quotable]  # a label, and what is quoted after it


class Hit(Model):
    turn_id: str
    rank: int
    role: Role
    content: str
    timestamp: datetime
    mark: str
    project: str
    session_id: str
    speaker: str | None
    importance: float | None  # None until the turn has been analysed
    overlays: list[str]
    abandoned: bool
    superseded: bool
    score: float
    signals: dict[str, float]  # what each adds to the score


class Recall(Model):
    text: str
    tokens: int
    hits: list[Hit]
    warnings: list[str] = []


class Citation(NamedTuple):
    hit: Hit | None  # None for a handoff's section
    label: str
    quote: str  # empty for a repeat, which the label of its original names


class _Entry(NamedTuple):
    """A match with what is quoted under its label: its own words first, and what followed if it is an error."""

    match: TurnMatch
    failure: Failure | None
    steps: Sequence[Step]


def cite(scope: Scope, query: Query, limit: int | None, budget: int | None) -> list[Citation]:
    """Sections, then the hits in order of time, with quotes that leave room in the budget for a frame."""
    if limit is None:
        limit = _MOST_HITS if budget is None else min(budget // _TOKENS_A_HIT + 1, _MOST_HITS)
    ranking = rank_turns(scope, query, limit)
    weights = ranking.weights or query.terms
    sections = _sections(scope, query, ranking)
    entries = _entries(scope, query, ranking)
    groups = [[section] for section in sections] + [_lines(scope, entry, ranking) for entry in entries]
    quoted = _quoted(groups, weights, budget)

    told = {entry.match.position: lines for entry, lines in zip(entries, quoted[len(sections) :], strict=True) if lines}
    # A match that followed an error is quoted under that, and a repeat is named by its original.
    held = {*told, *(step.turn.position for entry in entries if entry.match.position in told for step in entry.steps)}
    shown = [match for match in ranking.matches if (match.repeats or match.position) in held]
    analyses = analyses_of(scope.view, (match.turn.id for match in shown))
    in_order = sorted(enumerate(shown, 1), key=lambda each: (each[1].turn.time, each[1].turn.origin))
    return [_citation(None, lines) for lines in quoted[: len(sections)] if lines] + [
        _citation(_hit(scope, match, rank, analyses.get(match.turn.id)), told.get(match.position, []))
        for rank, match in in_order
    ]


def compose(citations: Sequence[Citation], budget: int | None, answer: str = "") -> Recall:
    """The extractive answer; or a chat model's, followed by the turns that it had to go on."""
    lines = [f"{each.label}{each.quote}" for each in citations if each.quote]
    opening = [*_notice(budget), answer, ""] if answer else _notice(budget)
    text = wrapped(*opening, *lines) if lines else clip(_NOTHING, budget or 99)
    if budget and count_tokens(text) > budget + count_tokens(answer) + bool(answer):
        text = clip(answer or "".join(each.quote for each in citations), budget)
    return Recall(text=text, tokens=count_tokens(text), hits=[each.hit for each in citations if each.hit])


def _notice(budget: int | None) -> list[str]:
    return [] if budget is not None and budget < _TERSE_BELOW else [Notice.RECALL]


def matching_sections(scope: Scope, query: Query, turns: Ranking, limit: int) -> list[SectionMatch]:
    """Of the best saved sections, those that match at least as well as any turn."""
    matches = rank_sections(scope, query).matches[:limit]
    least = max((match.coverage for match in turns.matches), default=0.0) if matches else 0.0
    return [match for match in matches if match.coverage >= least]


def _sections(scope: Scope, query: Query, turns: Ranking) -> list[_Line]:
    if not (matches := matching_sections(scope, query, turns, _MOST_SECTIONS)):
        return []
    level = (turns.matches[0].score if turns.matches else 0.0) - matches[0].score  # the best of each kind are equals
    found = []
    for match in matches:
        [handoff] = handoffs_where(scope.view, "position = :at", at=match.handoff)
        section, superseded = match.section, Supersessions.within(scope).of_section(match.section)
        what = (f"handoff {handoff.number}", clip(section.name, 10), whole_label(superseded))
        label = _joined(scope, section.mark, handoff.written_at, handoff.project, what)
        text = inert(annotated(section.text, superseded))
        found.append((label, Quotable(text, match.score + level, closeness=match.closeness)))
    return found


def _entries(scope: Scope, query: Query, ranking: Ranking) -> list[_Entry]:
    """An error is told from its first showing, and no turn is told twice."""
    originals = [match for match in ranking.matches if match.repeats is None]
    leading = [
        match
        for rank, match in enumerate(originals[:_SEARCHED_FOR_ERRORS])
        if rank < _MOST_ERRORS or (match.exact and match.exact.is_error)
    ]
    errors = [(match, found) for match in leading if (found := failure_in(scope, match, query.text, ranking.weights))]
    stories: dict[int, _Entry] = {}
    taken: set[int] = set()
    for match, failure in sorted(errors[:_MOST_ERRORS], key=lambda each: (each[0].turn.time, each[0].turn.origin)):
        if match.position not in taken:
            steps = [step for step in steps_after(scope, match.turn, failure) if step.turn.position not in taken]
            taken.update(step.turn.position for step in steps)
            stories[match.position] = _Entry(match, failure, steps)
    return [
        stories.get(match.position) or _Entry(match, None, ()) for match in originals if match.position not in taken
    ]


def _lines(scope: Scope, entry: _Entry, ranking: Ranking) -> list[_Line]:
    match, failure, steps = entry
    own = Quotable(_text(match, failure, ranking.weights), match.score, closeness=match.closeness)
    matches = {each.position: each for each in ranking.matches}
    score = max([match.score, *(matches[at].score for step in steps if (at := step.turn.position) in matches)])
    lines = [(_label(scope, match, ranking), own._replace(score=score + _ERROR_FIRST) if failure else own)]
    for step in steps:
        also = matches.get(step.turn.position) if step.is_speech else None
        odds = max(score + step.odds, also.score) if also else score + step.odds
        lines.append(
            (f"{_THEN}{inert(step.label)}", Quotable(inert(step.text), odds, 0, also.closeness if also else {}))
        )
    return lines


def _quoted(
    groups: Sequence[Sequence[_Line]], weights: Mapping[str, float], budget: int | None
) -> list[list[tuple[str, str]]]:
    """Of each group, the labels and quotes of the lines that get any room. It has none unless its first does."""
    labels = [label for group in groups for label, _ in group]
    texts = [text._replace(overhead=count_tokens(label + "\n")) for group in groups for label, text in group]
    if budget is None:
        sizes = [_STEP_TOKENS if place else _QUOTE_TOKENS for group in groups for place in range(len(group))]
        quotes = [excerpts([text], weights, size + text.overhead)[0] for text, size in zip(texts, sizes, strict=True)]
    else:
        quotes = excerpts(texts, weights, room_inside(budget, *_notice(budget)))
        if texts and not any(quotes):  # there is no room for the frame, which `compose` then leaves off
            quotes[0] = excerpt(texts[0].text, weights, budget)
    lines = iter(zip(labels, quotes, strict=True))
    found = [list(islice(lines, len(group))) for group in groups]
    return [[line for line in group if line[1]] if group[0][1] else [] for group in found]


def _citation(hit: Hit | None, lines: Sequence[tuple[str, str]]) -> Citation:
    (label, quote), *steps = lines or [("", "")]
    return Citation(hit, label, "\n".join((quote, *map("".join, steps))))


def _text(match: TurnMatch, failure: Failure | None, weights: Mapping[str, float]) -> str:
    """What the turn says and, where that is why it matched, what its tools did."""
    turn = match.turn
    parts = [
        f"(on: {clip(one_line(turn.about), 40)})" if turn.about else "",
        annotated(turn.content, match.supersessions),
    ]
    only_in_tools = match.exact and match.exact.run not in spaced(turn.content)
    if failure:
        parts.append(failure.text)
    elif match.deed:
        parts.append(clip(match.deed, _TOOL_TOKENS))
    elif (
        only_in_tools or match.signals.get("tool calls", 0) > match.signals.get("words", 0) or not turn.content.strip()
    ):
        parts.append(excerpt("\n".join(f"(tool) {tool_text(tool)}" for tool in turn.tools), weights, _TOOL_TOKENS))
    return inert("\n".join(filter(None, parts)).strip()) or "(empty)"


def _label(scope: Scope, match: TurnMatch, ranking: Ranking) -> str:
    turn = match.turn
    repeats = [each.turn.mark for each in ranking.matches if each.repeats == match.position]
    more = " and more" if len(repeats) > _MOST_REPEATS_NAMED else ""
    remarks = (
        "abandoned" if match.abandoned else "",
        f"also {' '.join(repeats[:_MOST_REPEATS_NAMED])}{more}" if repeats else "",
    )
    remark = ", ".join(filter(None, remarks))
    what = (author(turn), remark and f"({remark})", whole_label(match.supersessions))
    return _joined(scope, turn.mark, turn.time, turn.project, what)


def _joined(scope: Scope, mark: str, time: int, project: str, what: Sequence[str]) -> str:
    named = "" if scope.projects or len(scope.names.projects) < 2 else scope.names.label(project)
    return inert(one_line(" ".join((f"[{mark}]", day(scope, time), named, *what))) + ": ")


def _overlays(analysis: Analysis | None) -> list[str]:
    scores = analysis.overlay_scores if analysis else {}
    return [overlay.name for overlay in joined_overlays(scores) if scores.get(overlay.key, 0) >= _TELLING_OVERLAY]


def _hit(scope: Scope, match: TurnMatch, rank: int, analysis: Analysis | None) -> Hit:
    turn = match.turn
    return Hit(
        turn_id=turn.turn_id,
        rank=rank,
        role=turn.role,
        content=turn.content,
        timestamp=to_datetime(turn.time),
        mark=turn.mark,
        project=scope.names.project(turn.project),
        session_id=turn.session,
        speaker=turn.speaker,
        importance=analysis.importance if analysis else None,
        overlays=_overlays(analysis),
        abandoned=match.abandoned,
        superseded=bool(match.supersessions),
        score=round(match.score, 2),
        signals=dict(match.signals),
    )
