"""The ways to shorten a part of a restore to so many tokens."""

from collections.abc import Callable, Mapping

from continuity.analysis.text.passages import CUT, excerpt
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.terms import terms
from continuity.analysis.text.tokens import choose, clip, count_tokens

Cut = Callable[[str, int], str]

_ITEM_END = lazy_pattern(r"\n(?=\S)")  # an indented line goes on with the item before it


def keep_start(text: str, tokens: int) -> str:
    return excerpt(text, {}, tokens)


def keep_last_items(text: str, tokens: int) -> str:
    """For a list in order of time, whose end matters most."""
    if count_tokens(text) <= tokens:
        return text
    items, room = _ITEM_END.split(text), tokens - count_tokens(CUT) - 1
    kept = [items[index] for index in choose(items, reversed(range(len(items))), room)]
    return "\n".join([CUT, *(kept or [clip(items[-1], room)])])


def keep_best_items(weights: Mapping[str, float], text: str, tokens: int) -> str:
    """For a derived section, whose items each end in a mark and say little once they are cut."""
    if count_tokens(text) <= tokens:
        return text
    items = _ITEM_END.split(text)
    ranked = sorted(range(len(items)), key=lambda index: (-worth(items[index], weights), -index))
    kept = [items[index] for index in choose(items, ranked, tokens - count_tokens(CUT))]
    return "\n".join([*kept, CUT]) if kept else excerpt(items[ranked[0]], weights, tokens)


def worth(text: str, weights: Mapping[str, float]) -> float:
    """The sum of the weights of the terms that the text holds."""
    return sum(weights[term] for term in sorted(weights.keys() & terms(text)))
