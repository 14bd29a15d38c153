"""A turn as the scores see it."""

from dataclasses import dataclass
from functools import cached_property

from continuity.analysis.text.terms import concepts

_READ_AT_MOST = 20_000  # characters; a turn shows its subject well before that
# How many words of substance make a statement. Beside tool calls, a few words only announce the next step.
_STATEMENT_WORDS, _STATEMENT_WORDS_WITH_TOOLS = 3, 20


@dataclass(frozen=True)
class Speech:
    content: str  # empty where the turn only calls tools, or its words are a machine's
    arguments: str  # of its tool calls, without the tools' names
    by_person: bool
    has_tools: bool

    @cached_property
    def concepts(self) -> list[str]:
        return concepts(self.content)

    @property
    def subject(self) -> str:
        """The text that tells what it is about."""
        return (self.content or self.arguments)[:_READ_AT_MOST]

    @property
    def substance(self) -> float:
        """From 0 for "ok" to 1 for a statement."""
        return min(len(set(self.concepts)) / (_STATEMENT_WORDS_WITH_TOOLS if self.has_tools else _STATEMENT_WORDS), 1)
