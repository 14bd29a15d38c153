"""A segment's turns and their lattice, a page at a time."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from continuity.analysis.scoring.overlays import OVERLAYS, joined_overlays
from continuity.events.marks import Mark
from continuity.events.times import to_datetime
from continuity.events.types import EdgeType, Model, Role, ToolCall, TurnKind
from continuity.projections.derived.actions import action_fields
from continuity.projections.files.lattice_graph import edges_of
from continuity.projections.tables.analyses import analyses_of, pending_among
from continuity.projections.tables.annotations import Retraction, retractions_of
from continuity.projections.tables.turns import CURRENT, IN_ORDER, Turn, turns_at
from continuity.projections.view import VISIBLE, View
from continuity.queries.page.markdown import Step, markdown_steps
from continuity.queries.page.timeline import SegmentOutline, outline, page_start
from continuity.queries.scope import Scope
from continuity.queries.wording import author

PAGE_SIZE = 60
_MOST_CHARACTERS = 20_000
_MOST_TOOLS = 50


class ConversationTurn(Model):
    mark: str
    number: int  # its place in the segment, from 1
    at: datetime
    session: str
    role: Role
    kind: TurnKind
    author: str
    by_subagent: bool
    about: str | None
    content: str
    markdown: list[Step] | None  # of a reply
    tools: list[ToolCall]
    files: list[str]  # those that it changed
    is_cut: bool  # `show` has the whole of it
    standing: list[Retraction]


class WindowNode(Model):
    mark: str
    importance: float
    is_paradigm_shift: bool
    overlays: dict[str, float]  # the score in each that it has joined, the best first
    is_pending: bool  # it has grown since it was scored, or has no vector yet


class WindowEdge(Model):
    """An end is the mark of a turn, or None where that turn lies outside the window."""

    source: str | None
    target: str | None
    type: EdgeType


class LatticeWindow(Model):
    overlays: list[str]
    nodes: list[WindowNode]  # a turn that has never been scored has none
    edges: list[WindowEdge]


class SegmentPage(Model):
    segment: SegmentOutline
    before: ConversationTurn | None  # the last of the page before, for what fell between the two
    turns: list[ConversationTurn]
    lattice: LatticeWindow
    offset: int
    page_size: int


def segment_page(scope: Scope, mark: str, offset: int | None, *, whole: bool = False) -> SegmentPage | None:
    """Of a segment's mark, or of a turn's, which opens at that turn's page. None if there is no such segment yet.

    With `whole`, the marked turn is not cut, since a match may lie anywhere in it.
    """
    segment, turns_before = _locate(scope.view, Mark.read(mark))
    if segment is None:
        return None
    described = outline(scope, segment)
    start = page_start(turns_before if offset is None else offset, described.turns, PAGE_SIZE)
    turns = _turns_from(scope.view, segment, start, PAGE_SIZE)
    before = _turns_from(scope.view, segment, start - 1, 1) if start else []
    return SegmentPage(
        segment=described,
        before=_shown(scope.view, before[0], start, whole=False) if before else None,
        turns=[
            _shown(scope.view, turn, number, whole=whole and turn.mark == mark)
            for number, turn in enumerate(turns, start + 1)
        ],
        lattice=_lattice_window(scope.view, turns),
        offset=start,
        page_size=PAGE_SIZE,
    )


def _turns_from(view: View, segment: str, start: int, count: int) -> list[Turn]:
    # The skipping is done in the index alone, which keeps the last page of a long segment as quick as the first.
    rows = view.rows(
        f"SELECT position FROM turns WHERE segment = :key AND {CURRENT} {IN_ORDER} LIMIT {count} OFFSET :start",
        key=segment,
        start=start,
    )
    turns = turns_at(view, [position for (position,) in rows])
    return [turns[position] for (position,) in rows]


def _lattice_window(view: View, turns: Sequence[Turn]) -> LatticeWindow:
    """The part of the lattice that these turns cover. It reads no vectors, and none of the segment's other turns."""
    analyses, pending = analyses_of(view, (turn.id for turn in turns)), pending_among(view, turns)
    nodes = [
        WindowNode(
            mark=turn.mark,
            importance=analysis.importance,
            is_paradigm_shift=analysis.is_paradigm_shift,
            overlays=_joined(analysis.overlay_scores),
            is_pending=turn.id in pending,
        )
        for turn in turns
        if (analysis := analyses.get(turn.id))
    ]
    marks = {turn.turn_id: turn.mark for turn in turns}
    edges = [
        WindowEdge(source=marks.get(edge.start), target=marks.get(edge.end), type=edge.type)
        for edge in edges_of((turn, analyses.get(turn.id)) for turn in turns)
    ]
    return LatticeWindow(overlays=[overlay.name for overlay in OVERLAYS], nodes=nodes, edges=edges)


def _joined(scores: Mapping[str, float]) -> dict[str, float]:
    return {overlay.name: scores.get(overlay.key, 0) for overlay in joined_overlays(scores)}


def _locate(view: View, mark: Mark) -> tuple[str | None, int]:
    """The segment, and how many of its turns come before the marked one."""
    position = mark.position
    if mark.letter == "s":
        return view.value(f"SELECT segment FROM segments WHERE position = :at AND {VISIBLE}", at=position), 0
    # The turn may lie after the moment while its segment is already open.
    for segment, time in view.rows("SELECT segment, time FROM turns WHERE position = :at", at=position):
        if view.rows(f"SELECT 1 FROM segments WHERE segment = :key AND {VISIBLE}", key=segment):
            earlier = f"SELECT count(*) FROM turns WHERE segment = :key AND (time, origin) < (:then, :at) AND {CURRENT}"
            return segment, view.value(earlier, key=segment, then=time, at=position)
    return None, 0


def _shown(view: View, turn: Turn, number: int, *, whole: bool) -> ConversationTurn:
    tools, content = (
        (turn.tools, turn.content) if whole else (turn.tools[:_MOST_TOOLS], turn.content[:_MOST_CHARACTERS])
    )
    is_markdown = turn.role == "assistant" and len(content) <= _MOST_CHARACTERS
    files = dict.fromkeys(file for action in action_fields(turn) for file in action.get("files") or ())
    return ConversationTurn(
        mark=turn.mark,
        number=number,
        at=to_datetime(turn.time),
        session=turn.session,
        role=turn.role,
        kind=turn.kind,
        author=author(turn),
        by_subagent=turn.agent is not None,
        about=turn.about and turn.about[:_MOST_CHARACTERS],
        content=content,
        markdown=markdown_steps(content) if is_markdown else None,
        tools=tools,
        files=list(files)[:_MOST_TOOLS],
        is_cut=len(content) < len(turn.content) or len(tools) < len(turn.tools),
        standing=retractions_of(view, [turn.id])[turn.id],
    )
