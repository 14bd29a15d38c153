"""Renders the recap of a compression. Its event holds only ids and lengths, so the words come from the turns."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import orjson

from continuity.analysis.text.cleaning import one_line, printable
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.tokens import ELLIPSIS, clip, count_tokens
from continuity.projections.files.lattice_graph import Graph
from continuity.projections.files.recap_calls import Call, calls_made
from continuity.projections.tables.turns import Turn, turns_where
from continuity.projections.view import View

# Sigma's reader takes everything from two lines below this.
RULE = "=" * 80
HEADING_TOKENS = 40  # kept back from the budget, for the file's heading or the wrapper around the text

_NEW_LINE = "\n  "
_FENCE = lazy_pattern(r"^[ \t]*(`{3,}|~{3,})([^`\n]*)$", re.MULTILINE)
_SHORTEST_CALL, _FOR_AN_OUTCOME = 7, 20  # tokens

Escape = Callable[[str], str]


class Entry:
    """One turn of a recap. All but its first line are indented, so that no text can pass for another turn."""

    def __init__(self, turn: Turn, escape: Escape) -> None:
        about = f" (on: {clip(one_line(turn.about), 20)})" if turn.about else ""
        self._words = escape(f"[{turn.mark}] {one_line(turn.speaker or turn.role)}{about}:{_laid_out(turn.content)}")
        self._calls = [Call(escape(call), escape(outcome), telling) for call, outcome, telling in calls_made(turn)]
        self._speaks = bool(turn.content.strip())
        self.is_telling = any(call.is_telling for call in self._calls)
        self.extra = count_tokens(about) + _FOR_AN_OUTCOME * self.is_telling  # beyond the least that any turn needs

    @property
    def tokens(self) -> int:
        """What the whole would take, its line end included."""
        return count_tokens(self._words) + sum(count_tokens(_call_line(call)) for call in self._calls) + 1

    def within(self, tokens: int) -> str:
        """The words make room for the calls up to a third, or to two thirds where an outcome is telling."""
        room = tokens - 1
        for_calls = max(room - count_tokens(self._words), room * (1 + self.is_telling) // 3)
        calls = _calls_within(self._calls, for_calls, shorten=self.is_telling or not self._speaks)
        return _words_within(self._words, room - count_tokens(calls)) + calls


def recap_lines(view: View, kept: Mapping[str, int], escape: Escape) -> str:
    turns = turns_where(view, "id IN (SELECT value FROM json_each(:kept))", kept=orjson.dumps(list(kept)).decode())
    return "\n".join(Entry(turn, escape).within(kept[turn.id]) for turn in turns)


def recap_file(graph: Graph) -> bytes | None:
    if graph.compaction is None:
        return None
    position, _, compression, summary = graph.compaction
    then = replace(graph.view, position=position)
    text = summary or recap_lines(then, compression.kept, printable)
    heading = f"COMPRESSED CONVERSATION RECAP ({compression.compressed_turn_count} key turns)"
    return f"{heading}\n{RULE}\n\n{text}\n".encode() if text else None


def _laid_out(content: str) -> str:
    """Lines and their indentation stay, since any of them may be code. Blank ones go."""
    lines = [line.rstrip() for line in content.splitlines() if line.strip()]
    starts_with_code = lines and (lines[0][0].isspace() or _FENCE.match(lines[0]))
    return "".join((_NEW_LINE if index or starts_with_code else " ") + line for index, line in enumerate(lines))


def _words_within(words: str, tokens: int) -> str:
    """A cut inside a block of code falls between its lines, and the block is closed."""
    cut = clip(words, tokens)
    if cut == words or not _open_fence(cut):
        return cut
    lines = cut.split("\n")[:-1]
    while fence := _open_fence(kept := "\n".join(lines)):
        closed = f"{kept}{_NEW_LINE}{ELLIPSIS}{_NEW_LINE}{fence}"
        if count_tokens(closed) <= tokens and not _FENCE.match(lines[-1]):
            return closed
        lines.pop()
    return clip(f"{kept} {ELLIPSIS}", tokens)


def _open_fence(text: str) -> str | None:
    opened = None
    for fence, rest in _FENCE.findall(text):
        if opened is None:
            opened = fence
        elif fence.startswith(opened) and not rest:
            opened = None
    return opened


def _calls_within(calls: Sequence[Call], tokens: int, *, shorten: bool) -> str:
    """Telling outcomes come first, and later calls before earlier. A call is shortened before its outcome is."""
    lines: dict[int, str] = {}
    for index, call in sorted(enumerate(calls), key=lambda each: (each[1].is_telling, each[0]), reverse=True):
        if shorten and not lines and count_tokens(_call_line(call)) > tokens >= 2 * _SHORTEST_CALL:
            spare = tokens - count_tokens(_call_line(call._replace(call="")))
            lines[index] = clip(_call_line(call._replace(call=clip(call.call, max(spare, _SHORTEST_CALL)))), tokens)
        elif count_tokens(_call_line(call)) <= tokens:
            lines[index] = _call_line(call)
        tokens -= count_tokens(lines.get(index, ""))
    return "".join(line for _, line in sorted(lines.items()))


def _call_line(call: Call) -> str:
    return f"{_NEW_LINE}called {call.call} -> {call.outcome}"
