"""One line of work as a handoff sees it: its episodes, its ledger, and every statement with what it is worth."""

from collections.abc import Sequence
from functools import cached_property

from continuity.projections.derived.activity import activity_of
from continuity.projections.derived.ledger import ledger_of
from continuity.projections.story.episodes import Episode, episodes_of
from continuity.projections.story.odds import worth_of
from continuity.projections.story.signals import Signals, signals_of
from continuity.projections.story.statements import Statement, statements_of
from continuity.projections.tables.annotations import SupersededRow, superseded_among
from continuity.projections.tables.turns import Turn
from continuity.projections.view import View


class Story:
    def __init__(self, view: View, turns: Sequence[Turn], directory: str | None) -> None:
        activity = activity_of(turns)
        self.exchanges, self.last_turn = activity.exchanges, activity.last_turn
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
    def last_reply(self) -> Turn | None:
        return next((exchange.replies[-1] for exchange in reversed(self.task.exchanges) if exchange.replies), None)

    @cached_property
    def weighed(self) -> list[tuple[Statement, Signals]]:
        statements = statements_of(self.episodes, self.ledger)
        weighed = list(zip(statements, signals_of(statements, self.episodes, self.ledger), strict=True))
        for statement, signals in weighed:
            statement.worth = worth_of(statement.kind, signals)
            statement.is_replaced = statement.kind in ("prompt", "reply") and self.is_replaced(
                statement.turn, statement.text
            )
        return weighed

    def is_replaced(self, turn: Turn, text: str) -> bool:
        """Whether these words of the turn were superseded, with the whole turn or as one decision in it."""
        return any(row.target == turn.id and _overlap(row, turn, text) for row in self._superseded)


def _overlap(row: SupersededRow, turn: Turn, text: str) -> bool:
    if row.span is None:
        return True
    decision, words = _letters(turn.content[slice(*row.span)]), _letters(text)
    return decision in words or words in decision or any(_letters(line) in words for line in _lines(row, turn))


def _lines(row: SupersededRow, turn: Turn) -> list[str]:
    return [line for line in turn.content[slice(*row.span or (0, 0))].splitlines() if _letters(line)]


def _letters(text: str) -> str:
    """A quotation has lost its markup, so only these are compared."""
    return "".join(filter(str.isalnum, text))
