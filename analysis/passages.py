"""Cuts long text into passages, and picks those that matter when the whole will not fit."""

import re
from collections.abc import Iterator, Mapping

from continuity.analysis.terms import terms
from continuity.analysis.tokens import clip, count_tokens

CUT = "[…]"
PASSAGE_TOKENS = 120
SECTION_PASSAGE_TOKENS = 48  # a handoff packs a fact into each line, and a vector of several facts matches none well

_SENTENCE_TOKENS = 60
_SENTENCE_END = re.compile(r"\n\s*\n|\n|(?<=[^\d\s][.!?]) +|(?<=[。！？；])")
_CUT_TOKENS = count_tokens(f" {CUT} ")
# The share of a sentence's worth that passes to the next one, and to the one before. An answer tends to follow its cue.
_FORWARD, _BACKWARD = 0.6, 0.4


def passages(text: str, tokens: int = PASSAGE_TOKENS) -> list[str]:
    """Split the text into runs of whole sentences, each within so many tokens. Joined, they are the text again."""
    if count_tokens(text) <= tokens:
        return [text] if text else []
    found, room = [""], tokens
    for sentence in sentences(text, min(tokens, _SENTENCE_TOKENS)):
        size = count_tokens(sentence)
        if size > room:
            found.append("")
            room = tokens
        found[-1] += sentence
        room -= size
    return found


def excerpt(text: str, weights: Mapping[str, float], tokens: int) -> str:
    """Return the text if it fits, else its best-matching sentences in order, within the budget and with cuts marked.

    `weights` gives the worth of each term. Where none occurs, the excerpt is the start of the text.
    """
    if count_tokens(text) <= tokens:
        return text
    room = tokens - 2 * _CUT_TOKENS
    if room < 1:
        return clip(text, tokens)
    parts = list(sentences(text, min(room, _SENTENCE_TOKENS)))
    worth = _worth(parts, weights)
    if not any(worth):
        return f"{passages(text[: 4 * tokens], tokens - _CUT_TOKENS)[0].rstrip()} {CUT}"
    return _joined(parts, _best_that_fit(parts, worth, tokens))


def sentences(text: str, tokens: int = _SENTENCE_TOKENS) -> Iterator[str]:
    """Yield the text sentence by sentence and line by line, cutting any that is longer than so many tokens."""
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        while start < end:
            piece = _leading_piece(text[start : min(end, start + 4 * tokens + 1)], tokens)
            yield piece
            start += len(piece)


def _leading_piece(sentence: str, tokens: int) -> str:
    if count_tokens(sentence) <= tokens:
        return sentence
    length = 4 * tokens
    while (excess := count_tokens(sentence[:length]) - tokens) > 0:
        length -= excess
    return sentence[: sentence.rfind(" ", length // 2, length) + 1 or length]


def _worth(sentences: list[str], weights: Mapping[str, float]) -> list[float]:
    """Score each sentence by its own terms and by those near it. A term that the text repeats singles out less."""
    matched = [sorted(weights.keys() & terms(sentence)) for sentence in sentences]
    repeats = {term: sum(term in found for found in matched) for term in weights}
    own = [sum(weights[term] / repeats[term] ** 0.5 for term in found) for found in matched]
    before, after = _carried(own, _FORWARD), _carried(own[::-1], _BACKWARD)[::-1]
    return [sum(shares) for shares in zip(own, before, after, strict=True)]


def _carried(scores: list[float], share: float) -> list[float]:
    carried = [0.0]
    for score in scores[:-1]:
        carried.append(share * (carried[-1] + score))
    return carried


def _best_that_fit(sentences: list[str], worth: list[float], tokens: int) -> set[int]:
    chosen: set[int] = set()
    room = tokens - _CUT_TOKENS
    for index in sorted(range(len(sentences)), key=lambda index: -worth[index]):
        # A sentence on its own opens one more gap; one between two chosen sentences closes a gap.
        closed_sides = sum(side in chosen or side in (-1, len(sentences)) for side in (index - 1, index + 1))
        cost = count_tokens(sentences[index]) + (1 - closed_sides) * _CUT_TOKENS
        if cost <= room:
            chosen.add(index)
            room -= cost
        elif room < _SENTENCE_TOKENS // 4:
            break
    return chosen


def _joined(sentences: list[str], chosen: set[int]) -> str:
    parts = []
    for index, sentence in enumerate(sentences):
        if index in chosen:
            parts.append(sentence)
        elif index == 0 or index - 1 in chosen:
            parts.append(CUT if index == 0 or parts[-1][-1].isspace() else f" {CUT}")
        if index not in chosen and index + 1 in chosen:
            parts.append("\n" if sentence.endswith("\n") else " ")
    return "".join(parts).strip()
