"""Renders the recap of a compression. Its event holds only ids and lengths, so the words come from the turns."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from continuity.analysis.text.cleaning import one_line, printable
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.projections.files.lattice_graph import Graph
from continuity.projections.tables.analyses import gist_of
from continuity.projections.tables.turns import Turn, turns_where
from continuity.projections.view import View

# Sigma's reader takes everything from two lines below this.
RULE = "=" * 80
HEADING_TOKENS = 40  # kept back from the budget, for the file's heading or the wrapper around the text

Escape = Callable[[str], str]


def line_tokens(turn: Turn, escape: Escape) -> int:
    """What the turn's whole line would take, its line end included."""
    return count_tokens(escape(_line(turn))) + 1


def recap_lines(view: View, segment: str, kept: Mapping[str, int], escape: Escape) -> str:
    turns = turns_where(view, "segment = :segment", segment=segment)
    return "\n".join(clip(escape(_line(turn)), kept[turn.id] - 1) for turn in turns if turn.id in kept)


def recap_file(graph: Graph) -> bytes | None:
    if graph.compaction is None:
        return None
    position, _, compression, summary = graph.compaction
    then = replace(graph.view, position=position)
    text = summary or recap_lines(then, graph.segment, compression.kept, printable)
    heading = f"COMPRESSED CONVERSATION RECAP ({compression.compressed_turn_count} key turns)"
    return f"{heading}\n{RULE}\n\n{text}\n".encode() if text else None


def _line(turn: Turn) -> str:
    about = f" (on: {clip(one_line(turn.about), 20)})" if turn.about else ""
    verb = "" if turn.content.strip() else " called"
    return f"[{turn.mark}] {one_line(turn.speaker or turn.role)}{about}{verb}: {one_line(gist_of(turn))}"
