"""Chooses what a handoff quotes within so many tokens: what it must say, then the best by worth for each token."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush

from continuity.analysis.speech.cues import key_words, words_of
from continuity.projections.story.episodes import Episode
from continuity.projections.story.statements import Statement
from continuity.projections.story.story import Story

_TURN_TOKENS = 5  # the speaker, the quotation marks and the mark
_OPENING_TOKENS, _LATEST_TOKENS, _STATUS_TOKENS = 70, 45, 30
_FOLLOW_UP_TOKENS = 120
_REPEATS, _SUMMARISED = 1.0, 0.7  # the share of its worth that a statement loses if all its words were said
_LAST_FILES = 2
_EPISODE_TOKENS = 130  # of one that is finished


class _Selection:
    """The statements that are taken so far, and the tokens that are left."""

    def __init__(self, story: Story, tokens: int, summary: str) -> None:
        self._story = story
        self._spent = Counter[Episode | None]()
        self.room = tokens
        self.taken: dict[Statement, None] = {}
        self._asked: set[Episode | None] = set()  # those whose line has a word of the person's
        self._turns: set[int] = set()
        self._said: set[str] = set()
        self._summarised = key_words(summary, words_of(summary))

    def take(self, statement: Statement) -> None:
        cost, episode = self._cost(statement), self._finished_episode(statement)
        outgrows_its_line = episode and self._spent[episode] and self._spent[episode] + cost > _EPISODE_TOKENS
        if cost <= self.room and not outgrows_its_line:
            self.room -= cost
            self._spent[episode] += cost
            for each in self._new_with(statement):
                self.taken[each] = None
                if each.kind == "prompt":
                    self._asked.add(self._finished_episode(each))
                if each.is_spoken:
                    self._turns.add(each.turn.origin)
                    self._said |= each.words

    def take_the_best(self, statements: Sequence[Statement]) -> None:
        """A statement's merit falls as others say the same, and rises once its turn is quoted anyway."""
        by_turn = defaultdict[int, list[int]](list)
        for index, statement in enumerate(statements):
            by_turn[statement.turn.origin].append(index)
        queue = sorted((-self._merit(each), index) for index, each in enumerate(statements))
        while queue and self.room > _TURN_TOKENS:
            _, index = heappop(queue)
            statement = statements[index]
            if statement in self.taken or statement.tokens >= self.room:
                continue
            if queue and (entry := (-self._merit(statement), index)) > queue[0]:
                heappush(queue, entry)
                continue
            if self._merit(statement) <= 0:
                break
            is_first = statement.turn.origin not in self._turns
            self.take(statement)
            for sibling in by_turn[statement.turn.origin] if is_first and statement in self.taken else ():
                heappush(queue, (-self._merit(statements[sibling]), sibling))

    def _finished_episode(self, statement: Statement) -> Episode | None:
        """The one in whose line the statement would stand."""
        is_in_line = statement.is_spoken and not statement.is_decision and statement.exchange < self._story.task_start
        return self._story.episode_at[statement.exchange] if is_in_line else None

    def _new_with(self, statement: Statement) -> list[Statement]:
        """An earlier reply makes no sense without some word of what was asked."""
        new = [each for each in statement.with_its_context() if each not in self.taken]
        request = statement.request
        return [*new, request] if request and self._finished_episode(request) not in self._asked else new

    def _cost(self, statement: Statement) -> int:
        new = self._new_with(statement)
        frames = {each.turn.origin for each in new if each.is_spoken} - self._turns
        return sum(each.tokens + 1 for each in new) + _TURN_TOKENS * (len(frames) + (statement.kind == "entry"))

    def _merit(self, statement: Statement) -> float:
        worth = 0.0
        for each in statement.with_its_context():
            if each not in self.taken:
                words = len(each.words) + 1
                repeated = len(each.words & self._said) / words if each.is_spoken else 0
                summarised = len(each.words & self._summarised) / words
                kept = (1 - _REPEATS * repeated**2) * (1 - _SUMMARISED * summarised**2)
                worth += each.worth * (kept if each.worth > 0 else 1)
        return worth / (self._cost(statement) + 1)


def select(story: Story, tokens: int, summary: str = "") -> list[Statement]:
    """`summary` is what the reader has already. What that says counts for less."""
    statements = [each for each, _ in story.weighed]
    standing = [each for each in statements if not any(part.is_replaced for part in each.with_its_context())]
    selection = _Selection(story, tokens, summary)
    for statement in _essentials(story, standing):
        selection.take(statement)
    selection.take_the_best(standing)
    openings = {episode.opening for episode in story.episodes}
    for statement in reversed(standing):
        if statement.turn in openings and statement.kind == "prompt" and not statement.place:
            selection.take(statement)
    for statement in statements:
        if statement.is_replaced:  # last of all, and then with its label
            selection.take(statement)
    return list(selection.taken)


def _essentials(story: Story, statements: list[Statement]) -> Iterator[Statement]:
    """The task, the latest prompt, the last status, and the ledger's last word of each kind."""
    prompts = [each for each in statements if each.kind == "prompt" and each.exchange >= story.task_start]
    for turn, tokens in ((story.task.opening, _OPENING_TOKENS), (prompts and prompts[-1].turn, _LATEST_TOKENS)):
        yield from _first([each for each in prompts if each.turn is turn], tokens)
    status = [each for each in statements if each.kind == "reply" and each.turn is story.last_reply]
    yield from _first(status, _STATUS_TOKENS)
    entries = [each for each in statements if each.entry]
    latest = {(each.entry.kind, each.entry.failed): each for each in entries if each.entry}
    yield from (each for each in reversed(latest.values()) if each.exchange >= story.task_start)
    yield from [each for each in statements if each.kind == "file"][: -_LAST_FILES - 1 : -1]
    yield from _first([each for each in reversed(prompts) if each.place == 0], _FOLLOW_UP_TOKENS)


def _first(statements: list[Statement], tokens: int) -> Iterator[Statement]:
    for index, statement in enumerate(statements):
        if (tokens := tokens - statement.tokens) < 0 and index:
            return
        yield statement
