"""Finds which turns, sections and decisions are superseded, labels them, and ranks their successors first."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from continuity.analysis.text.cleaning import one_line
from continuity.events.marks import Mark
from continuity.projections.derived.lines import Line
from continuity.projections.tables.annotations import SupersededRow, superseded_where
from continuity.projections.tables.handoffs import HandoffSection
from continuity.projections.tables.turns import Turn, turns_where
from continuity.projections.view import VISIBLE
from continuity.queries.scope import Scope

Match = TypeVar("Match")

_RECOGNISED = 20  # characters of a decision that tell it in a line which shortens it


class Superseded(NamedTuple):
    """A text, or one decision in it, that no longer stands."""

    quote: str | None  # the one decision that was superseded; None for the whole text
    by: Mark | None

    @property
    def label(self) -> str:
        return f"[replaced by {self.by}]" if self.by else "[replaced]"


class Supersessions:
    """All that has been superseded within a scope."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._rows = superseded_where(scope.view, scope.where_project, **scope.values)

    @classmethod
    def within(cls, scope: Scope) -> "Supersessions":
        """Kept from one call to the next, since a restore asks for each of its parts."""
        view = scope.view
        last: Supersessions | None = view.cache.get("supersessions")
        if last is None or last._scope is not scope:
            last = view.cache["supersessions"] = cls(scope)
        return last

    def labelled(self, line: Line) -> Line:
        """A derived line, with a label after its marks where it quotes what has been superseded."""
        labels = [
            each.label
            for mark in line.marks
            for each in self._of_marks.get(mark, ())
            if one_line(each.quote or "")[:_RECOGNISED] in line.words
        ]
        return line._replace(remark=" ".join(labels) or line.remark)

    def of_turn(self, turn: Turn) -> list[Superseded]:
        return [self._within(each, self._text_then(turn, each)) for each in self._rows if each.target == turn.id]

    def of_section(self, section: HandoffSection) -> list[Superseded]:
        """Handoffs carry old text along, so a supersession also holds for earlier copies and for later versions."""
        if not self._sections:
            return []
        sql = "SELECT project, handoff_id FROM handoffs WHERE position = :at"
        [(project, handoff_id)] = self._scope.view.rows(sql, at=section.handoff)
        return [
            superseded
            for position, home, own_id, text, superseded in self._sections
            if self._scope.names.project(project) == home
            and (section.handoff < position or handoff_id == own_id)
            and superseded.by not in (Mark("h", section.handoff, section.ordinal), Mark("h", section.handoff))
            and (superseded.quote in section.text if superseded.quote else text == section.text)
        ]

    @cached_property
    def _of_marks(self) -> dict[str, list[Superseded]]:
        turns = (turn for each in self._rows for turn in turns_where(self._scope.view, "id = :id", id=each.target))
        return {turn.mark: self.of_turn(turn) for turn in turns}

    @cached_property
    def _sections(self) -> list[tuple[int, str, str, str, Superseded]]:
        sql = """SELECT project, handoff_id, text FROM handoffs CROSS JOIN sections ON handoff = position
            WHERE id = :id AND :ordinal IN (0, ordinal)"""
        return [
            (each.position, self._scope.names.project(project), handoff_id, text, self._within(each, text))
            for each in self._rows
            for event, _, ordinal in [each.target.partition(".")]
            for project, handoff_id, text in self._scope.view.rows(sql, id=event, ordinal=int(ordinal or 0))
        ]

    def _text_then(self, turn: Turn, row: SupersededRow) -> str:
        """A span counts characters in the version that was superseded, and a correction may have moved them."""
        if not row.span or turn.position < row.position:
            return turn.content
        sql = "SELECT content FROM turns WHERE id = :id AND position < :then ORDER BY position DESC LIMIT 1"
        return str(self._scope.view.value(sql, id=turn.id, then=row.position) or turn.content)

    def _within(self, row: SupersededRow, text: str) -> Superseded:
        return Superseded(
            text[slice(*row.span)] if row.span else None, self._mark_of(row.successor) if row.successor else None
        )

    def _mark_of(self, reference: str) -> Mark | None:
        event, _, ordinal = reference.partition(".")
        sql = f"""SELECT 't', origin FROM turns WHERE id = :id AND {VISIBLE}
            UNION ALL SELECT 'h', position FROM handoffs WHERE id = :id AND {VISIBLE}
            UNION ALL SELECT 'r', position FROM rules WHERE id = :id AND origin != 'noticed' AND {VISIBLE}"""
        for letter, position in self._scope.view.rows(sql, id=event):
            return Mark(letter, position, int(ordinal) if ordinal else None)
        return None


def successors_first(
    matches: Iterable[Match], mark_of: Callable[[Match], str], successors: Callable[[Match], Iterable[Match]]
) -> list[Match]:
    """What superseded a match goes before it, whether or not it shares a word with the query."""
    known = {mark_of(match): match for match in matches}
    ordered: dict[str, Match] = {}
    for match in known.values():
        chain = [match]
        for link in chain:
            chain += [each for each in successors(link) if mark_of(each) not in map(mark_of, chain)]
        for link in reversed(chain):
            ordered.setdefault(mark_of(link), known.get(mark_of(link), link))
    return list(ordered.values())


def whole_label(supersessions: Sequence[Superseded]) -> str:
    """For the heading of a text that was superseded as a whole, where no cut can lose it."""
    return next((each.label for each in reversed(supersessions) if each.quote is None), "")


def annotated(text: str, supersessions: Sequence[Superseded]) -> str:
    """The text with a label on every line of each decision that was superseded."""
    labels = {each.quote: each.label for each in supersessions if each.quote}
    for quote, label in labels.items():
        text = text.replace(quote, "\n".join(f"{label} {line}" for line in quote.split("\n")))
    return text
