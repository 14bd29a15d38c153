"""Derives a handoff from turns, for a restore and for when nobody saved one. It quotes, and uses no model.

It is worked out on request from the turns visible at a moment, so it is right as of any moment.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from continuity.analysis.speech_acts import gist
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.events.marks import Mark
from continuity.projections.derived.lines import Line, join_lines
from continuity.projections.story.episodes import Episode
from continuity.projections.story.exchanges import exchanges_of
from continuity.projections.story.selection import select
from continuity.projections.story.story import Story
from continuity.projections.story.threads import open_threads
from continuity.projections.story.wording import set_out
from continuity.projections.tables.clock import Clock
from continuity.projections.tables.handoffs import handoffs_where
from continuity.projections.tables.turn_path import ON_THE_PATH, TurnPath, turn_path
from continuity.projections.tables.turns import IN_ORDER, Turn, turns_where
from continuity.projections.view import VISIBLE, View

_FIRST_PROMPTS = 5
_WHOLE_TOKENS = 1_500  # of a handoff that is asked for by itself
_THREADS_SHARE = 0.25
_OUTCOME_TOKENS = 60


class Setting(NamedTuple):
    """Where a runtime session ran."""

    host: str | None = None
    directory: str | None = None
    branch: str | None = None


class DerivedSection(NamedTuple):
    name: str
    lines: list[Line]

    @property
    def text(self) -> str:
        return join_lines(self.lines)


@dataclass
class DerivedHandoff:
    mark: str
    last_turn: Turn
    length: int
    setting: Setting
    story: Story

    @cached_property
    def sections(self) -> list[DerivedSection]:
        return self.within(_WHOLE_TOKENS)

    def within(self, tokens: int, summary: str = "") -> list[DerivedSection]:
        """About so many tokens of it, for a reader who has that summary."""
        threads, room = [], round(_THREADS_SHARE * tokens)
        for line in open_threads(self.story):
            if (cost := count_tokens(str(line)) + 1) <= room:
                threads.append(line.after("- "))
                room, tokens = room - cost, tokens - cost
        sections = set_out(self.story, select(self.story, tokens, summary))
        sections["THREADS"] += threads
        return [DerivedSection(name, lines) for name, lines in sections.items() if lines]

    @property
    def title(self) -> str:
        first = self.story.episodes[0].opening or self.story.exchanges[0].replies[0]
        return clip(one_line(first.content[:400]), 22)

    @property
    def outcome(self) -> str:
        """The gist of the last reply that says something and still stands, else the ledger's last line."""
        story = self.story
        replies = (reply for exchange in reversed(story.task.exchanges) for reply in reversed(exchange.replies))
        gists = ((reply, gist(reply.content, _OUTCOME_TOKENS)) for reply in replies)
        said = (text for reply, text in gists if text and not story.is_replaced(reply, text))
        return next(chain(said, (entry.line.words for entry in story.ledger.standing[-1:])), "")

    @property
    def threads(self) -> list[Line]:
        return [*open_threads(self.story), *(entry.line for entry in self.story.ledger.standing if entry.failed)]


def derive(view: View, segment: str, projects: Sequence[str] | None) -> DerivedHandoff | None:
    """Covers the segment, or what came after the handoff saved in it. None where that leaves nothing to tell."""
    saved, clock = handoffs_where(view, "segment = :segment", segment=segment), Clock(view)
    since = max(((clock.recency(each.position, each.time), each.position) for each in saved), default=(-1, 0))
    handoff = derive_from(view, turn_path(view, [segment], projects, since), segment)
    return None if handoff and saved and not handoff.story.has_prompt else handoff


def derive_from(view: View, path: TurnPath, segment: str) -> DerivedHandoff | None:
    """Covers these turns, which end in that segment."""
    if not path.length:
        return None
    setting = setting_of(view, path.turns[-1])
    story = Story(view, path.turns, setting.directory)
    position = view.value("SELECT position FROM segments WHERE segment = :segment", segment=segment)
    mark = str(Mark("s", position))
    return DerivedHandoff(mark, path.turns[-1], path.length, setting, story) if story.exchanges else None


def setting_of(view: View, turn: Turn) -> Setting:
    rows = view.rows(
        f"""SELECT host, directory, branch FROM sessions
            WHERE session = :session AND time <= :at AND {VISIBLE} ORDER BY time DESC, position DESC LIMIT 1""",
        session=turn.session,
        at=turn.time,
    )
    return Setting(*rows[0]) if rows else Setting()


def first_request(view: View, segment: str, condition: str, **values: object) -> Turn | None:
    """From the segment's first few prompts that meet the condition, so that it is cheap."""
    prompts = f"segment = :segment AND role = 'user' AND {ON_THE_PATH} AND {condition}"
    first = turns_where(view, prompts, IN_ORDER, _FIRST_PROMPTS, segment=segment, **values)
    return Episode(exchanges_of(first)).opening
