"""The parts of a restore that come from matching turns: the turns themselves, and their derived handoffs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from continuity.analysis.speech_acts import is_assent
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.passages import focused_excerpt
from continuity.analysis.text.tokens import clip
from continuity.projections.derived.handoff import derive
from continuity.projections.derived.lines import join_lines
from continuity.projections.tables.annotations import is_abandoned
from continuity.projections.tables.search import tool_text
from continuity.projections.tables.turn_path import turn_after, turn_before
from continuity.projections.tables.turns import Turn
from continuity.queries.ranking.turns import TurnMatch
from continuity.queries.restore.cuts import worth
from continuity.queries.restore.layout import Part
from continuity.queries.restore.parts import AnyHandoff, AnySection, dotted, from_derived
from continuity.queries.scope import Scope
from continuity.queries.superseded import Supersessions, annotated, whole_label
from continuity.queries.wording import author, day

_DERIVED_SEGMENTS = 2
_QUOTED_WHOLE, _LESSER_QUOTE_TOKENS = 2, 200  # a large budget is no reason to quote every match at length
_LEAST_COVERAGE = 0.1
_SPOKEN = "content != '' AND role = 'assistant'"


def quoted_turns(scope: Scope, matches: Sequence[TurnMatch]) -> list[Turn]:
    return list({turn.origin: turn for match in matches for turn in _with_its_other_half(scope, match.turn)}.values())


def quote_parts(
    scope: Scope, turns: Sequence[Turn], matches: Sequence[TurnMatch], weights: Mapping[str, float]
) -> Iterator[Part]:
    closeness = {match.position: match.closeness for match in matches}
    for index, turn in enumerate(turns):
        superseded = Supersessions.within(scope).of_turn(turn)
        remarks = [
            author(turn),
            turn.about and f"on: {clip(one_line(turn.about), 50)}",
            "abandoned by a rewind" if is_abandoned(scope.view, turn.id) else "",
        ]
        text = annotated(turn.content, superseded) or "\n".join(map(tool_text, turn.tools))
        cut = partial(focused_excerpt, weights, closeness.get(turn.position, {}))
        yield Part(
            order=(0, turn.time, 0, turn.origin, 0),
            heading=f"## {dotted([scope.names.label(turn.project), day(scope, turn.time), 'turns, word for word'])}",
            label=f"{', '.join(filter(None, remarks))} [{turn.mark}] {whole_label(superseded)}".rstrip() + ": ",
            text=text if index < _QUOTED_WHOLE else cut(text, _LESSER_QUOTE_TOKENS),
            share=0.2 if index < 3 else 0.08,
            cut=cut,
            marks=(turn.mark,),
        )


def derived_matches(
    scope: Scope, matches: Sequence[TurnMatch], quoted: Sequence[Turn], weights: Mapping[str, float]
) -> list[tuple[AnyHandoff, AnySection, float]]:
    """The matching sections of the derived handoffs that the best turns lie in, each with its coverage, best first."""
    segments = list(dict.fromkeys(match.turn.segment for match in matches[:3] if match.turn.segment))
    derived = [derive(scope.view, segment, scope.projects) for segment in segments[:_DERIVED_SEGMENTS]]
    marks = {turn.mark for turn in quoted}
    total = sum(weights.values()) or 1.0
    handoffs = [from_derived(scope, each) for each in derived if each and each.story.has_prompt]
    found = [
        (handoff, section, coverage)
        for handoff in (_unquoted(handoff, marks) for handoff in handoffs)
        for section in handoff.sections
        if (coverage := worth(section.text, weights) / total) > _LEAST_COVERAGE
    ]
    # Even where the quotes have said all that matches, the reader should learn what that session was about.
    contexts = [
        (handoff._replace(sections=[each]), each, 0.0) for handoff in handoffs[:1] for each in handoff.named("CONTEXT")
    ]
    return sorted(found, key=lambda each: -each[2]) or contexts


def _unquoted(handoff: AnyHandoff, quoted: set[str]) -> AnyHandoff:
    """Without the lines that only repeat turns which the restore quotes anyway."""
    sections = []
    for section in handoff.sections:
        lines = [line for line in section.lines if not line.marks or not quoted.issuperset(line.marks)]
        if lines:
            sections.append(section._replace(text=join_lines(lines), lines=lines))
    return handoff._replace(sections=sections)


def _with_its_other_half(scope: Scope, turn: Turn) -> list[Turn]:
    """An assent goes with its proposal, a proposal with its assent, and a question with its answer."""
    other = None
    if turn.role == "user" and is_assent(turn.content):
        other = turn_before(scope.view, turn, _SPOKEN)
    elif following := turn_after(scope.view, turn, "content != '' AND role != 'system'"):
        assents = turn.role == "assistant" and following.role == "user" and is_assent(following.content)
        answers = turn.role == "user" and following.role == "assistant" and not following.tools_json
        other = following if assents or answers else None
    return [turn, other] if other else [turn]
