"""Renders a lattice as the files of a `.sigma` folder."""

import orjson

from continuity.analysis.scoring.recap_budget import ROUTINE_BELOW
from continuity.projections.files.lattice import file_stem, iso_time, render_lattice, render_overlays
from continuity.projections.files.lattice_graph import IN_LATTICE, Fields, Graph
from continuity.projections.view import VISIBLE, View
from continuity.queries.scope import Scope
from continuity.queries.segments import lattice_within, list_segments


def sigma_names(scope: Scope) -> dict[str, list[str]]:
    """Each lattice's segments, by its Sigma session id: its first runtime id, unless that is taken or unsafe."""
    names: dict[str, list[str]] = {}
    named: set[str] = set()
    for segment in list_segments(scope):
        if segment.turns and segment.segment_key not in named:
            first, lattice = segment.session_ids[0], lattice_within(scope, segment.segment_key)
            usable = first == file_stem(first) and first not in names
            names[first if usable else file_stem(segment.segment_key)] = lattice
            named.update(lattice)
    return names


def sigma_files(view: View, segments: list[str], name: str) -> dict[str, bytes]:
    """Sigma drops a turn that has no embedding, and recalls only those in an overlay. Its first takes any turn."""
    graph = Graph(view, segments)
    overlays = render_overlays(graph, name, name, embeddings=True, for_sigma=True)
    state = orjson.dumps(_state(graph, name), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    return {
        **render_lattice(graph, name, name, embeddings=True),
        **{f"overlays/{path}": content for path, content in overlays.items()},
        f"{name}.state.json": state,
    }


def _state(graph: Graph, name: str) -> Fields:
    sessions = graph.view.rows(
        f"""SELECT session, min(time) FROM segment_sessions WHERE {IN_LATTICE} AND {VISIBLE}
            GROUP BY session ORDER BY min(position)""",
        keys=graph.keys,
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
