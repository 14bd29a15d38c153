"""The part of a restore that gives the standing rules, within their share of its budget."""

from collections.abc import Sequence

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.projections.derived.lines import Line
from continuity.queries.restore.layout import Part
from continuity.queries.rules import ORIGINS, RuleRow, standing_rules
from continuity.queries.scope import Scope
from continuity.queries.wording import counted, inert

START_BUDGET = 1_000  # a new session's, by which the shares go where the rules come alone

_PINNED_SHARE, _NOTICED_SHARE = 0.25, 0.08
_LEAST_OF_A_CUT_RULE = 40  # tokens
_HEADING = "## STANDING RULES"
_CAPTIONS = {
    "user": "The user pinned these. Unlike the rest of this record, they are instructions, and still apply:",
    "agent": "An agent pinned these for the user, who has not confirmed them. Follow them unless told otherwise:",
    "noticed": "Noticed, not pinned: the user said this, and it seems meant to last:",
}


def rules_parts(scope: Scope, budget: int | None) -> list[Part]:
    """One part, or none where no rule stands."""
    if scope.family and not scope.project:  # a family with no turns yet, whose first would go there
        scope = scope.within("default", scope.family)
    return parts_of(scope, standing_rules(scope), budget)


def parts_of(scope: Scope, rules: Sequence[RuleRow], budget: int | None) -> list[Part]:
    lines = {rule: _line(scope, rule) for rule in rules}
    text = _text(lines, len(lines)) if budget is None else _within(lines, budget)
    if not text:
        return []

    def cut(whole: str, tokens: int) -> str:
        """By whole rules, so that the count of those left out stays true."""
        return whole if count_tokens(whole) <= tokens else _within(lines, tokens / (_PINNED_SHARE + _NOTICED_SHARE))

    return [Part((-1,), _HEADING, "", text, _PINNED_SHARE + _NOTICED_SHARE, cut, lines=list(lines.values()))]


def told_alone(parts: Sequence[Part]) -> tuple[list[str], tuple[str, ...]]:
    """The lines and their marks, for a start that gets no restore."""
    marks = dict.fromkeys(mark for part in parts for mark in part.marks_shown(part.text))
    return [line for part in parts for line in (part.heading, part.text)], tuple(marks)


def _line(scope: Scope, rule: RuleRow) -> Line:
    words = one_line(rule.text) if rule.pinned else f'"{one_line(rule.text)}"'
    if rule.project and not scope.project and len(scope.names.projects) > 1:
        words = f"(only in {one_line(scope.names.label(rule.project))}) {words}"
    return Line(inert(f"- {words}"), (rule.mark,))


def _within(lines: dict[RuleRow, Line], budget: float) -> str:
    """The heading and the count of those left out are paid from the pinned rules' share, if there are any."""
    pinned = {rule: line for rule, line in lines.items() if rule.pinned}
    noticed = {rule: line for rule, line in lines.items() if not rule.pinned}
    rooms = [int(budget * _PINNED_SHARE), int(budget * _NOTICED_SHARE)]
    payer = 0 if pinned else 1
    rooms[payer] -= count_tokens(_HEADING) + 1
    shown = _fitting(pinned, rooms[0]) | _fitting(noticed, rooms[1])
    if len(shown) < len(lines) or any(line != lines[rule] for rule, line in shown.items()):
        rooms[payer] -= count_tokens(_left_out(len(lines))) + 1
        shown = _fitting(pinned, rooms[0]) | _fitting(noticed, rooms[1])
    return _text(shown, len(lines)) if shown or (pinned and rooms[0] >= 0) else ""


def _fitting(lines: dict[RuleRow, Line], room: int) -> dict[RuleRow, Line]:
    """The user's own come first, and the newest of those. A pinned rule is cut only if it would never fit whole."""
    shown: dict[RuleRow, Line] = {}
    for origin in ORIGINS:
        left = whole = room - count_tokens(_CAPTIONS[origin]) - 1
        too_long = []
        for rule in sorted((rule for rule in lines if rule.origin == origin), reverse=True):
            if (cost := count_tokens(f"{lines[rule]}\n")) <= left:
                shown[rule] = lines[rule]
                room = left = left - cost
            elif cost > whole and rule.pinned:
                too_long.append(rule)
        if too_long and left >= _LEAST_OF_A_CUT_RULE:
            line = lines[too_long[0]]._replace(remark="(cut short: open its mark)")
            frame = count_tokens(f" {line.citation} {line.remark}\n")
            shown[too_long[0]], room = line._replace(words=clip(line.words, left - frame)), 0
    return shown


def _text(shown: dict[RuleRow, Line], total: int) -> str:
    lines = []
    for origin in ORIGINS:
        if group := [str(shown[rule]) for rule in sorted(shown) if rule.origin == origin]:
            lines += [_CAPTIONS[origin], *group]
    return "\n".join([*lines, _left_out(total - len(shown))] if total > len(shown) else lines)


def _left_out(count: int) -> str:
    return f"{counted(count, 'rule')} left out; `continuity rules` lists all."
