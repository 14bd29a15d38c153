"""One line of work as a handoff sees it: its episodes, its ledger, and every statement with what it is worth."""

from collections.abc import Sequence
from functools import cached_property

from continuity.projections.derived.ledger import ledger_of
from continuity.projections.story.episodes import Episode, episodes_of
from continuity.projections.story.exchanges import exchanges_of
from continuity.projections.story.odds import worth_of
from continuity.projections.story.signals import Signals, signals_of
from continuity.projections.story.statements import Statement, statements_of
from continuity.projections.tables.annotations import superseded_among
from continuity.projections.tables.turns import Turn
from continuity.projections.view import View


class Story:
    def __init__(self, view: View, turns: Sequence[Turn], directory: str | None) -> None:
        self.exchanges = exchanges_of(turns)
        self.last_turn = next((turn for turn in reversed(turns) if turn.kind != "notice"), None)
        self.ledger = ledger_of(view, turns, directory)
        self.episodes = episodes_of(self.exchanges, [entry.turn for entry in self.ledger.entries if entry.commit])
        self._superseded = superseded_among(view, [turn.id for turn in turns])

    @property
    def has_prompt(self) -> bool:
        return any(exchange.prompt for exchange in self.exchanges)

    @property
    def task(self) -> Episode:
        return self.episodes[-1]

    @cached_property
    def task_start(self) -> int:
        """The index of the task's first exchange."""
        return len(self.exchanges) - len(self.task.exchanges)

    @cached_property
    def episode_at(self) -> list[Episode]:
        """By the index of an exchange."""
        return [episode for episode in self.episodes for _ in episode.exchanges]

    @cached_property
    def last_reply(self) -> Turn | None:
        return next((exchange.replies[-1] for exchange in reversed(self.task.exchanges) if exchange.replies), None)

    @cached_property
    def weighed(self) -> list[tuple[Statement, Signals]]:
        statements = statements_of(self.episodes, self.ledger)
        weighed = list(zip(statements, signals_of(statements, self.episodes, self.ledger), strict=True))
        for statement, signals in weighed:
            statement.worth = worth_of(statement.kind, signals)
            for part in filter(None, (*statement.with_its_context(), statement.request)) if self._superseded else ():
                part.is_replaced = part.is_spoken and self._quotes_replaced_words(part)
        return weighed

    def is_replaced(self, turn: Turn, text: str) -> bool:
        """Whether these words of the turn were superseded, with the whole turn or as one decision in it."""
        spans = (row.span for row in self._superseded if row.target == turn.id)
        return any(span is None or _overlap(turn.content[slice(*span)], text) for span in spans)

    def _quotes_replaced_words(self, statement: Statement) -> bool:
        proposer = self.exchanges[statement.exchange].accepts if statement.proposal else None
        accepts_them = proposer is not None and self.is_replaced(proposer, statement.proposal)
        return accepts_them or self.is_replaced(statement.turn, statement.text)


def _overlap(decision: str, quotation: str) -> bool:
    """A quotation has lost its markup and may be clipped, so only letters are compared, and each way round."""
    quoted = _letters(quotation)
    lines = filter(None, map(_letters, decision.splitlines()))
    return quoted in _letters(decision) or any(line in quoted for line in lines)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
