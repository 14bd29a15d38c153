"""What a resumed or forked session has yet to hear: the rules pinned or retired since it was last told."""

from dataclasses import replace

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import choose, clip
from continuity.queries.restore.standing_rules import START_BUDGET, parts_of, told_alone
from continuity.queries.rules import RuleRow, standing_rules
from continuity.queries.scope import Scope

_RETIRED_TOKENS = 100


def changed_rules(scope: Scope, since: int) -> tuple[list[str], tuple[str, ...]]:
    """The lines and their marks. `since` is a position."""
    before = Scope.at(replace(scope.view, position=since), None, scope.zone).within(scope.project)
    held, standing = _pinned(before), _pinned(scope)
    new = [rule for wording, rule in standing.items() if wording not in held]
    lines, marks = told_alone(parts_of(scope, new, START_BUDGET))
    retired = [f"- {clip(one_line(held[each].text), 20)} [{held[each].mark}]" for each in held if each not in standing]
    if retired:
        shown = [retired[index] for index in choose(retired, range(len(retired)), _RETIRED_TOKENS)]
        more = [f"- and {len(retired) - len(shown)} more; `continuity rules` lists those that stand."]
        lines += ["These rules have been retired, and no longer apply:", *shown, *(more if shown != retired else ())]
    return lines, marks


def _pinned(scope: Scope) -> dict[str, RuleRow]:
    return {rule.wording: rule for rule in standing_rules(scope) if rule.pinned}
