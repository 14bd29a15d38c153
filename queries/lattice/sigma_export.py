"""Renders a segment as the files of a `.sigma` folder."""

import orjson

from continuity.analysis.scoring.recap_budget import ROUTINE_BELOW
from continuity.projections.files.lattice import file_stem, iso_time, render_lattice, render_overlays
from continuity.projections.files.lattice_graph import Fields, Graph
from continuity.projections.view import VISIBLE, View
from continuity.queries.scope import Scope
from continuity.queries.segments import list_segments


def sigma_names(scope: Scope) -> dict[str, str]:
    """The Sigma session id for each segment with turns: its first runtime id, unless that is taken or unsafe."""
    names: dict[str, str] = {}
    for segment in list_segments(scope):
        if segment.turns:
            first = segment.session_ids[0]
            usable = first == file_stem(first) and first not in names
            names[first if usable else file_stem(segment.segment_key)] = segment.segment_key
    return names


def sigma_files(view: View, segment: str, name: str) -> dict[str, bytes]:
    """Embeddings always go along, since Sigma drops a turn that has none."""
    graph = Graph(view, segment)
    overlays = render_overlays(graph, name, name, embeddings=True)
    state = orjson.dumps(_state(graph, name), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    return {
        **render_lattice(graph, name, name, embeddings=True),
        **{f"overlays/{path}": content for path, content in overlays.items()},
        f"{name}.state.json": state,
    }


def _state(graph: Graph, name: str) -> Fields:
    sessions = graph.view.rows(
        f"SELECT session, time FROM segment_sessions WHERE segment = :key AND {VISIBLE} ORDER BY position",
        key=graph.segment,
    )
    analyses = [node.analysis for node in graph.nodes if node.has_scores]
    count = len(analyses) or 1
    return {
        "anchor_id": name,
        "current_session": sessions[-1][0],
        "created_at": iso_time(graph.opened_at),
        "last_updated": iso_time(max(graph.nodes[-1].turn.time, sessions[-1][1])),
        "compression_history": [
            {"sdk_session": session, "timestamp": iso_time(time), "reason": "restart" if index else "initial"}
            for index, (session, time) in enumerate(sessions)
        ],
        "stats": {
            "total_turns_analyzed": len(analyses),
            "paradigm_shifts": sum(each.is_paradigm_shift for each in analyses),
            "routine_turns": sum(each.importance < ROUTINE_BELOW for each in analyses),
            "avg_novelty": f"{sum(each.novelty for each in analyses) / count:.3f}",
            "avg_importance": f"{sum(each.importance for each in analyses) / count:.1f}",
        },
    }
