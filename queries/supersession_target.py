"""Finds the text that `supersede` is asked about: what a mark names, or one decision in it."""

import re
from typing import NamedTuple

from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.sentence_ends import DECISION_SENTENCE
from continuity.events.errors import ContinuityError, NotFoundError
from continuity.events.marks import Mark
from continuity.projections.tables.handoffs import handoffs_where, sections_of
from continuity.projections.tables.turns import turns_where
from continuity.queries.rules import pinned_at
from continuity.queries.scope import Scope

_LIST_ITEM = r"[ \t]*(?:[-*+]|\d+[.)])[ \t]+"
# A list item with its indented lines, or else a sentence.
_DECISION = lazy_pattern(
    rf"^{_LIST_ITEM}(?P<item>.+(?:\n(?!{_LIST_ITEM})[ \t]+\S.*)*)|(?P<sentence>{DECISION_SENTENCE})",
    re.MULTILINE,
)


class SupersessionTarget(NamedTuple):
    mark: str
    reference: str  # as events name it
    text: str
    span: tuple[int, int] | None = None


def find_target(scope: Scope, mark: str, decision: str | None = None) -> SupersessionTarget:
    whole, parts = _marked(scope, Mark.read(mark))
    if decision is None:
        return whole
    wanted = " ".join(decision.casefold().split())
    found = [
        SupersessionTarget(part.mark, part.reference, match[match.lastgroup or 0], match.span(match.lastgroup or 0))
        for part in parts
        for match in _DECISION.finditer(part.text)
        if wanted in " ".join(match[0].casefold().split())
    ]
    if not found or not wanted:
        raise ContinuityError(f"{whole.mark} does not say {decision!r:.60}; quote words from one sentence or list item")
    if len(found) > 1:
        raise ContinuityError(f"{whole.mark} says {decision!r:.60} in {len(found)} places; quote more of the one")
    if whole.mark.startswith("r"):
        if found[0].text != whole.text:
            raise ContinuityError(f"{whole.mark} is a rule, which is retired whole; `remember` the part that stands")
        return whole
    return found[0]


def _marked(scope: Scope, mark: Mark) -> tuple[SupersessionTarget, list[SupersessionTarget]]:
    """What the mark names, and the texts that it consists of."""
    if mark.letter == "t" and not mark.ordinal:
        first = "id = (SELECT id FROM turns WHERE position = :at)"
        for turn in turns_where(scope.view, first, at=mark.position):
            target = SupersessionTarget(turn.mark, turn.id, turn.content)
            return target, [target]
    if mark.letter == "r" and not mark.ordinal and (rule := pinned_at(scope, mark.position)):
        target = SupersessionTarget(rule.mark, rule.id, rule.text)
        return target, [target]
    if mark.letter == "h":
        for handoff in handoffs_where(scope.view, "position = :at", at=mark.position):
            sections = sections_of(scope.view, handoff.position)
            parts = [SupersessionTarget(each.mark, f"{handoff.id}.{each.ordinal}", each.text) for each in sections]
            if mark.ordinal is None:
                return SupersessionTarget(handoff.mark, handoff.id, handoff.title), parts
            if 0 < mark.ordinal <= len(parts):
                return parts[mark.ordinal - 1], [parts[mark.ordinal - 1]]
    raise NotFoundError(f"{mark} is no turn, current handoff or section, and no rule; take a mark from a restore")
