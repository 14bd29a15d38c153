"""Shows a recall to a person at a terminal: the best hit first, with its matches highlighted and its session named.

It rearranges the text that an agent gets, so that both are told the same.
"""

import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.passages import excerpt
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.terms import faint_terms, is_unspaced, terms
from continuity.cli.output import say
from continuity.cli.screen import say_wrapped, styled
from continuity.queries.wording import CLOSING_TAG, OPENING_TAG, Notice

if TYPE_CHECKING:
    from continuity.queries.recall import Hit, Recall

_CITATION = lazy_pattern(r"\[(?P<mark>t\d+|h\d+\.\d+)\] (?P<label>\d{4}-\d\d-\d\d.*?): (?P<quote>.*)")
_FIGURES = lazy_pattern(r"\(importance [^()]*?(?:, (?=abandoned|also )|(\)))")  # with the overlays that follow it
_LESSER_TOKENS = 55  # about three lines


class _Block(NamedTuple):
    mark: str
    label: str
    lines: list[str]


def say_hits(found: "Recall", query: str, sessions: Mapping[str, str], *, whole: bool) -> None:
    """`sessions` has the short form of each id. Unless `whole`, all quotes but the best are cut to a few lines."""
    hits = {hit.mark: hit for hit in found.hits}
    opening, blocks = _taken_apart(found.text, hits)
    wanted = set(terms(query)) - faint_terms(query)
    highlight = partial(_highlighted, wanted=wanted)
    for line in opening:  # a chat model's answer, or that nothing matches
        say_wrapped(line)
    # A handoff's section is cited only where it matches as well as any turn, so it goes right after the best.
    blocks.sort(key=lambda block: hits[block.mark].rank if block.mark in hits else 1.5)
    for number, block in enumerate(blocks):
        if number or opening:
            say("")
        hit = hits.get(block.mark)
        label = one_line(_FIGURES.sub(lambda figures: "" if figures[1] else "(", block.label))
        if hit and hit.superseded and "[replaced" not in label:  # a cut may lose the label within the quote
            label += " [partly replaced]"
        heading = f"[{block.mark}] {label}" + (f" · session {sessions[hit.session_id]}" if hit else "")
        if number:
            say_wrapped(heading, style=partial(styled, fg="cyan"))
        else:
            say_wrapped(f"Best match: {heading}", style=partial(styled, fg="green", bold=True))
        _say_quote(block.lines, "  " if number else "┃ ", highlight, None if whole or not number else wanted)
    if blocks:
        say(f"\n`continuity show {blocks[0].mark}` opens the best match.")


def _taken_apart(text: str, hits: Mapping[str, "Hit"]) -> tuple[list[str], list[_Block]]:
    """What precedes the first citation, and the citations. A line that only looks like one stays in its quote."""
    opening: list[str] = []
    blocks: dict[str, _Block] = {}
    lines = opening
    for line in text.split("\n"):
        cited = _CITATION.fullmatch(line)
        is_new = cited and cited["mark"] not in blocks
        if cited and is_new and (cited["mark"] in hits or (cited["mark"][0] == "h" and hits.keys().isdisjoint(blocks))):
            lines = [cited["quote"]]
            blocks[cited["mark"]] = _Block(cited["mark"], cited["label"], lines)
        elif line.strip() not in ("", OPENING_TAG, CLOSING_TAG, Notice.RECALL):
            lines.append(line)
    return opening, list(blocks.values())


def _say_quote(lines: list[str], margin: str, highlight: Callable[[str], str], cut_to: Collection[str] | None) -> None:
    if cut_to is not None:
        lines = [one_line(excerpt("\n".join(lines), dict.fromkeys(cut_to, 1.0), _LESSER_TOKENS))]
    for line in lines:
        say_wrapped(line, margin, highlight, repeat=True)


def _highlighted(line: str, wanted: set[str]) -> str:
    """Words match as they do in a search: by their stems, and by the parts of an identifier."""
    pairs = "".join(f"{re.escape(term)}|" for term in sorted(wanted) if is_unspaced(term))
    pieces = re.split(rf"({pairs}(?:(?!{pairs}$)\w)+)", line)
    return "".join(
        styled(piece, fg="red", bold=True) if number % 2 and wanted.intersection(terms(piece)) else styled(piece)
        for number, piece in enumerate(pieces)
    )
