"""Fits the parts of a restore into its budget, most important first, and sets them out in reading order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from continuity.analysis.text.tokens import clip, count_tokens
from continuity.events.types import Model
from continuity.projections.derived.lines import Line
from continuity.queries.restore.cuts import Cut, keep_start
from continuity.queries.wording import Notice, counted, inert, wrapped

Confidence = Literal["HIGH", "MED", "LOW"]

_HINT = "`continuity show MARK` opens a mark; recall searches the rest."
_LEAST_TOKENS = 24  # less of a text than this says nothing
_SMALL_BUDGET = 250  # below this, the frame shrinks to leave room for what it frames


class RestoredSection(Model):
    session: int  # the handoff's number; 0 for a derived one
    name: str
    text: str
    rank: int | None
    derived: bool
    project: str
    written_at: datetime
    mark: str


class Restore(Model):
    text: str
    tokens: int
    confidence: Confidence
    sections: list[RestoredSection]
    basis: str  # how the parts were chosen
    marks: list[str]


@dataclass(frozen=True, eq=False)
class Part:
    order: tuple[int, ...]
    heading: str  # said once for all the parts that share it
    label: str  # what goes right before the text
    text: str
    share: float = 0.3  # of the budget, until every part has had its turn
    cut: Cut = keep_start
    section: RestoredSection | None = None
    handoff: str | None = None  # the mark of the one that the section is from
    marks: Sequence[str] = ()  # those in the heading and the label
    lines: Sequence[Line] = ()  # what the text is made of, where it cites turns

    def marks_shown(self, cut_text: str) -> list[str]:
        return [*self.marks, *(mark for line in self.lines if line.citation in cut_text for mark in line.marks)]


@dataclass
class Outline:
    basis: str
    confidence: Confidence = "LOW"
    parts: list[Part] = field(default_factory=list)  # most important first
    opening: str = ""
    left_out: list[str] = field(default_factory=list)
    attributes: dict[str, str | None] = field(default_factory=dict)
    # Gives a derived handoff in about so many tokens, beside that other text. It takes the room that the parts leave.
    story: Callable[[int, str], list[Part]] | None = None
    parts_share: float = 1.0  # of the budget, before the story has had its turn
    is_measured: bool = False  # whether the confidence comes from the gate, and so is worth stating

    @property
    def saved_handoffs(self) -> int:
        return len({part.handoff for part in self.parts if part.section and not part.section.derived})


def lay_out(outline: Outline, budget: int | None) -> Restore:
    """The budget bounds the whole text, wrapper and all."""
    if budget is None:
        return _rendered(outline, {part: inert(part.text) for part in outline.parts}, terse=False)
    terse = budget < _SMALL_BUDGET
    room = budget - _rendered(outline, {}, terse=terse).tokens
    while True:
        restore = _rendered(outline, _with_story(outline, room), terse=terse)
        if restore.tokens <= budget:
            return restore
        if room <= 0:
            parts = [*(outline.story(_SMALL_BUDGET, "") if outline.story else ()), *outline.parts]
            bare = clip(inert(parts[0].text if parts else outline.opening), budget)
            return restore.model_copy(update={"text": bare, "tokens": count_tokens(bare)})
        room -= restore.tokens - budget  # the header grows with the matches that it names


def _with_story(outline: Outline, room: int) -> dict[Part, str]:
    if outline.story is None:
        return _fitted(outline.parts, room, room)
    beside = _fitted(outline.parts, round(room * outline.parts_share), room)
    asked = left = room - _size(beside)
    known = " ".join(beside.values())
    while _size(story := {part: inert(part.text) for part in outline.story(asked, known)}) > left and asked > 0:
        asked -= max(_size(story) - left, 2)
    if not story:  # too little room for any whole sentence
        story = _fitted(outline.story(_SMALL_BUDGET, "")[:1], left, room)
    return story | _fitted(outline.parts, room - _size(story), room)


def _size(shown: Mapping[Part, str]) -> int:
    return count_tokens(inert(_body(shown)))


def _body(shown: Mapping[Part, str]) -> str:
    lines, heading = [], None
    for part in sorted(shown, key=lambda part: part.order):
        if part.heading != heading:
            heading = part.heading
            lines += ["", heading] if heading else [""]
        lines.append(part.label + shown[part])
    return "\n".join(lines)


def _fitted(parts: Sequence[Part], room: int, whole: int) -> dict[Part, str]:
    shown: dict[Part, str] = {}
    headings = {""}
    for part in parts:
        frame = count_tokens(inert(part.label)) + 1
        if part.heading not in headings:
            frame += count_tokens(inert(part.heading)) + 1
        least = _LEAST_TOKENS if shown else 4
        allowed = min(room - frame, max(round(whole * part.share), 3 * _LEAST_TOKENS))
        if allowed >= least or (allowed > 0 and count_tokens(part.text) <= allowed):
            shown[part] = part.cut(inert(part.text), allowed)
            headings.add(part.heading)
            room -= frame + count_tokens(shown[part])
    for part, text in shown.items():
        if room >= _LEAST_TOKENS and text != (full := inert(part.text)):
            shown[part] = part.cut(full, count_tokens(text) + room)
            room -= count_tokens(shown[part]) - count_tokens(text)
    return shown


def _rendered(outline: Outline, shown: dict[Part, str], *, terse: bool) -> Restore:
    in_order = sorted(shown, key=lambda part: part.order)
    body = _body(shown)
    sections = [part.section.model_copy(update={"text": shown[part]}) for part in in_order if part.section]

    text, tokens = "", 0
    for _ in range(3):  # the text states its own size, and the digits count too
        header = _header(outline, sections, tokens, terse=terse)
        footer = "" if terse else _footer(outline, sum(part not in shown for part in outline.parts))
        text = wrapped(*filter(None, (header, body, footer)), **({} if terse else outline.attributes))
        tokens = count_tokens(text)
    return Restore(
        text=text,
        tokens=tokens,
        confidence=outline.confidence,
        sections=sections,
        basis=outline.basis,
        marks=list(dict.fromkeys(mark for part in in_order for mark in part.marks_shown(shown[part]))),
    )


def _header(outline: Outline, sections: list[RestoredSection], tokens: int, *, terse: bool) -> str:
    confidence = f" Confidence {outline.confidence}." if outline.is_measured else ""
    if terse:
        notice = f"{Notice.SMALL_RESTORE}{confidence}"
        return notice if outline.parts or outline.story else f"{notice} {outline.opening}"
    matched = sorted((section for section in sections if section.rank), key=lambda section: section.rank or 0)
    names = [f"{'derived' if each.derived else f'S{each.session}'} {clip(each.name, 8)}" for each in matched]
    matches = f" Matches: {', '.join(names)}." if names else ""
    opening = f"{Notice.RESTORE} {outline.opening}".rstrip()
    if outline.story and not matches:  # its heading says how it was chosen
        return opening
    return f"{opening}\nChosen by {outline.basis}.{matches}{confidence} About {tokens} tokens."


def _footer(outline: Outline, unfitted: int) -> str:
    left_out = [*outline.left_out, *([f"{counted(unfitted, 'part')} over the budget"] if unfitted else [])]
    if not outline.parts and not outline.story and not left_out:
        return ""
    return f"\nLeft out: {', '.join(left_out)}. {_HINT}" if left_out else f"\n{_HINT}"
