"""Splits a conversation into episodes: a request, the work on it with its follow-ups, and its close."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from continuity.analysis.speech.cues import key_words, words_of
from continuity.analysis.speech_acts import closing_question, goes_on, is_thanks, looks_pasted, starts_anew
from continuity.analysis.text.tokens import count_tokens
from continuity.events.times import HOUR
from continuity.projections.story.exchanges import Exchange
from continuity.projections.tables.turns import Turn

_LONG_PAUSE = 2 * HOUR
_BRIEF_WORDS = 2  # so few cannot name a task: "commit it", "fix that"
_SHORT_ANSWER_TOKENS = 15
_OPENING_CHARACTERS = 400
_LONGEST = 7  # requests; a talk that drifts has no clear break, and is split at its likeliest ones
_CLEAR_BREAK, _ASKS, _FOLLOWS_ON = 0.7, 0.8, 0.5


@dataclass(eq=False)
class Episode:
    exchanges: list[Exchange]
    is_closed: bool = False  # by a commit in it or after it, or by the person's thanks

    @property
    def requests(self) -> list[Turn]:
        return [each.prompt for each in self.exchanges if each.prompt and each.is_request]

    @property
    def opening(self) -> Turn | None:
        """The first thing asked for, else the first prompt of any kind."""
        return next(iter([*self.requests, *(each.prompt for each in self.exchanges if each.prompt)]), None)


def episodes_of(exchanges: Sequence[Exchange], commits: Sequence[Turn]) -> list[Episode]:
    """Where in doubt a prompt is a follow-up: it is then still shown, whereas a wrong break would hide the task."""
    committed = {turn.origin for turn in commits}
    closed, breaks = [False], list[float]()
    requests: list[Turn] = []
    for index, exchange in enumerate(exchanges):
        breaks.append(_break(exchange, exchanges[index - 1], requests[-2:], closed[-1]) if requests else 0)
        prompt = exchange.prompt
        closes = any(turn.origin in committed for turn in exchange.turns) or bool(prompt and is_thanks(prompt.content))
        closed.append(closes or (closed[-1] and not exchange.is_request and not exchange.corrects))
        requests += [prompt] if prompt and exchange.is_request else []

    def split(start: int, end: int) -> list[Episode]:
        at = max(reversed(range(start + 1, end)), key=breaks.__getitem__, default=None)
        is_long = sum(exchange.is_request for exchange in exchanges[start:end]) > _LONGEST
        if at is None or not (is_long and breaks[at]):
            return [Episode(list(exchanges[start:end]), closed[end])]
        return split(start, at) + split(at, end)

    starts = [index for index, strength in enumerate(breaks) if not index or strength >= _CLEAR_BREAK]
    episodes = [episode for start, end in pairwise([*starts, len(exchanges)]) for episode in split(start, end)]
    for episode in episodes:
        episode.is_closed |= bool(commits) and episode.exchanges[-1].turns[-1].origin < commits[-1].origin
    return episodes


def _break(exchange: Exchange, before: Exchange, requests: Sequence[Turn], is_closed: bool) -> float:
    """From 0 to 1, how much the prompt looks like the start of something else."""
    prompt = exchange.prompt
    if prompt is None or not exchange.is_request:
        return 0
    text = prompt.content[:_OPENING_CHARACTERS].strip()
    subject = _subject(text)
    if prompt.time - before.turns[-1].time > _LONG_PAUSE or (is_closed and not exchange.corrects):
        return len(subject) > 1
    if starts_anew(text):
        return 1
    was_asked = bool(before.replies and closing_question(before.replies[-1].content))
    if (
        not before.is_answered
        or len(subject) <= _BRIEF_WORDS
        or (was_asked and count_tokens(text) <= _SHORT_ANSWER_TOKENS)
    ):
        return 0
    said = [*requests, *before.replies[-1:]]
    known = frozenset[str]().union(*(_subject(turn.content[: 4 * _OPENING_CHARACTERS]) for turn in said))
    novelty = len(subject - known) / len(subject)
    if exchange.corrects or goes_on(text) or looks_pasted(text) or prompt.kind == "command":
        return novelty * _FOLLOWS_ON
    return novelty * (_ASKS if text.endswith(("?", "？")) else 1)


def _subject(text: str) -> frozenset[str]:
    return key_words(text, words_of(text))
