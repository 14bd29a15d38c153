"""Cuts long text into passages, and picks those that matter when the whole will not fit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from continuity.analysis.text.sentence_ends import PASSAGE_BREAK
from continuity.analysis.text.terms import terms
from continuity.analysis.text.tokens import clip, count_tokens

CUT = "[…]"
PASSAGE_TOKENS = 120
SECTION_PASSAGE_TOKENS = 48  # a handoff packs a fact into each line, and a vector of several facts matches none well

_SENTENCE_TOKENS = 60
_PIECE_TOKENS = 40  # an excerpt is made of pieces this long; shorter ones would read as scraps
_CUT_TOKENS = count_tokens(f" {CUT} ")
# The share of a piece's worth that passes to the next one, and to the one before. An answer tends to follow its cue.
_FORWARD, _BACKWARD = 0.6, 0.4
_DILUTION = 0.5  # a longer text spreads its odds over more tokens, but it also holds more answers
_WORDS_WEIGHT, _MEANING_WEIGHT = 3.5, 9.0


class Quotable(NamedTuple):
    """A text that competes for a budget."""

    text: str
    score: float = 0.0  # the log odds that it holds the answer
    overhead: int = 0  # the tokens that its label takes, if any of it is quoted
    closeness: Mapping[str, float] = {}  # to the query, for those of its passages that have a vector


def passages(text: str, tokens: int = PASSAGE_TOKENS) -> list[str]:
    """Split the text into runs of whole sentences, each within so many tokens. Joined, they are the text again."""
    return _runs(text, tokens, min(tokens, _SENTENCE_TOKENS))


def excerpt(text: str, weights: Mapping[str, float], tokens: int) -> str:
    """Return the text if it fits, else its best-matching passages in order, within the budget and with cuts marked.

    `weights` gives the worth of each term. Where none occurs, the excerpt is the start of the text.
    """
    return focused_excerpt(weights, {}, text, tokens)


def focused_excerpt(weights: Mapping[str, float], closeness: Mapping[str, float], text: str, tokens: int) -> str:
    """As `excerpt`, where it is also known how close in meaning the text's passages are to the query."""
    return excerpts([Quotable(text, closeness=closeness)], weights, tokens)[0] or clip(text, tokens)


def excerpts(texts: Sequence[Quotable], weights: Mapping[str, float], tokens: int) -> list[str]:
    """Share a budget among texts, piece by piece, to wherever a token is likeliest to hold the answer.

    A text that gets nothing comes back empty.
    """
    if not texts or sum(count_tokens(each.text) + each.overhead for each in texts) <= tokens:
        return [each.text for each in texts]
    room = tokens - max(each.overhead for each in texts) - 2 * _CUT_TOKENS
    longest = max(min(room, _SENTENCE_TOKENS), 1)
    cuttings = [_Cutting(each, _runs(each.text, min(room // 4, _PIECE_TOKENS), longest)) for each in texts]
    offers = [(odds, cutting, index) for cutting in cuttings for index, odds in enumerate(cutting.odds(weights))]
    for _, cutting, index in sorted(offers, key=lambda offer: -offer[0]):
        if (cost := cutting.cost(index)) <= tokens:
            cutting.chosen.add(index)
            tokens -= cost
        elif tokens < _PIECE_TOKENS // 2 or not weights:
            break
    return [cutting.joined() for cutting in cuttings]


def sentences(text: str, tokens: int = _SENTENCE_TOKENS) -> Iterator[str]:
    """Yield the text sentence by sentence and line by line, cutting any that is longer than so many tokens."""
    start = 0
    for end in [*(match.end() for match in PASSAGE_BREAK.finditer(text)), len(text)]:
        while start < end:
            piece = _leading_piece(text[start : min(end, start + 4 * tokens + 1)], tokens)
            yield piece
            start += len(piece)


class _Cutting:
    """One text in pieces, some of which have been chosen."""

    def __init__(self, source: Quotable, pieces: list[str]) -> None:
        self._source = source
        self._pieces = pieces
        self._sizes = [count_tokens(piece) for piece in pieces]
        self.chosen: set[int] = set()

    def odds(self, weights: Mapping[str, float]) -> list[float]:
        """For each piece, the log odds that a token of it is part of the answer."""
        worth = [
            _WORDS_WEIGHT * words + _MEANING_WEIGHT * meaning
            for words, meaning in zip(self._by_words(weights), self._by_meaning(), strict=True)
        ]
        best = max(worth, default=0)
        spread = sum(size * math.exp(each - best) for size, each in zip(self._sizes, worth, strict=True))
        return [
            self._source.score + each - best - _DILUTION * math.log(spread + self._source.overhead) for each in worth
        ]

    def cost(self, index: int) -> int:
        # A piece on its own opens one more gap; one between two chosen pieces closes a gap.
        closed_sides = sum(side in self.chosen or side in (-1, len(self._pieces)) for side in (index - 1, index + 1))
        opening = 0 if self.chosen else self._source.overhead + _CUT_TOKENS
        return opening + self._sizes[index] + (1 - closed_sides) * _CUT_TOKENS

    def joined(self) -> str:
        parts = []
        for index, piece in enumerate(self._pieces if self.chosen else ()):
            if index in self.chosen:
                parts.append(piece)
                continue
            if index == 0 or index - 1 in self.chosen:
                parts.append(CUT if index == 0 or parts[-1][-1].isspace() else f" {CUT}")
            if index + 1 in self.chosen:
                parts.append("\n" if piece.endswith("\n") else " ")
        return "".join(parts).strip()

    def _by_words(self, weights: Mapping[str, float]) -> list[float]:
        """A piece counts its own terms and those near it. A term that the text repeats singles out less."""
        matched = [sorted(weights.keys() & terms(piece)) for piece in self._pieces]
        repeats = {term: sum(term in found for found in matched) for term in weights}
        own = [sum(weights[term] / repeats[term] ** 0.5 for term in found) for found in matched]
        before, after = _carried(own, _FORWARD), _carried(own[::-1], _BACKWARD)[::-1]
        return [sum(shares) for shares in zip(own, before, after, strict=True)]

    def _by_meaning(self) -> list[float]:
        """A piece is as close to the query as the passage that its middle lies in."""
        text, spans, end = self._source.text, [], 0
        for passage, closeness in self._source.closeness.items():
            if (start := text.find(passage, end)) >= 0:
                end = start + len(passage)
                spans.append((start, end, closeness))
        found, offset = [], 0
        for piece in self._pieces:
            middle = offset + len(piece) // 2
            found.append(next((closeness for start, end, closeness in spans if start <= middle < end), 0.0))
            offset += len(piece)
        return found


def _runs(text: str, tokens: int, longest_sentence: int) -> list[str]:
    if count_tokens(text) <= tokens:
        return [text] if text else []
    found: list[str] = []
    room = 0
    for sentence in sentences(text, longest_sentence):
        size = count_tokens(sentence)
        if size > room or not found:
            found.append("")
            room = tokens
        found[-1] += sentence
        room -= size
    return found


def _leading_piece(sentence: str, tokens: int) -> str:
    if count_tokens(sentence) <= tokens:
        return sentence
    length = 4 * tokens
    while (excess := count_tokens(sentence[:length]) - tokens) > 0:
        length -= excess
    return sentence[: sentence.rfind(" ", length // 2, length) + 1 or length]


def _carried(scores: list[float], share: float) -> list[float]:
    """For each score, what reaches it from those before it."""
    carried = [0.0] * len(scores)
    for index in range(1, len(scores)):
        carried[index] = share * (carried[index - 1] + scores[index - 1])
    return carried
