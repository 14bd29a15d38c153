"""Writes each segment's lattice, recap and overlays, in the formats that Sigma reads."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import orjson

from continuity.analysis.scoring.overlays import OVERLAYS, Overlay
from continuity.analysis.text.patterns import lazy_pattern
from continuity.events.envelope import Envelope
from continuity.events.times import to_datetime
from continuity.projections.disk.atomic import safe_name, starts_with
from continuity.projections.files.lattice_graph import Fields, Graph, Node
from continuity.projections.files.recap import recap_file
from continuity.projections.projector import FileProjector
from continuity.projections.tables.lattices import lattice_segments, regrouped_segments
from continuity.projections.view import View

_PLAIN_NAME = lazy_pattern(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,100}")  # safe on Windows too
# JSON is YAML, but for these characters and for exponents.
_NOT_YAML = lazy_pattern("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# How each kind of file starts. Sigma writes the same data in another layout, but for a recap's heading.
_LAYOUTS = {
    ".json": rb'\{\n(?:"format_version": 2,\n)?"nodes": \[\n\{"id":"',
    ".yaml": rb'session_id: ".*"\n(?:format_version: 2\n)?turns:\n  - turn_id: ".*"\n    role: "',
    ".txt": rb"COMPRESSED CONVERSATION RECAP \(\d+ key turns\)\n={80}\n",
}


class _SegmentFiles(FileProjector):
    version = 3

    def __init__(self, *, embeddings: bool) -> None:
        self._embeddings = embeddings

    @property
    def output_version(self) -> str:
        return f"{self.version}{'' if self._embeddings else ' without embeddings'}"

    def holding(self, view: View, events: Sequence[Envelope]) -> Iterable[str]:
        segments: set[str] = set()
        for event in events:
            if event.segment and event.segment not in segments:
                segments.update(lattice_segments(view, event.segment))
        return segments

    def _segments_in(self, view: View, after: int, *tables: str) -> list[str]:
        touched = " UNION ".join(f"SELECT DISTINCT +segment FROM {table} WHERE position > :after" for table in tables)
        return [segment for (segment,) in view.rows(touched, after=after) if segment]


class LatticeFiles(_SegmentFiles):
    name = "lattice_files"
    folder = "lattices"

    def changed(self, view: View, after: int) -> Iterable[str]:
        entered = {*self._segments_in(view, after, "segment_sessions"), *regrouped_segments(view, after)}
        changed = {*entered, *self._segments_in(view, after, "turns", "analyses", "compressions")}
        seen: set[str] = set()
        for segment in list(changed):
            if segment not in seen:
                lattice = lattice_segments(view, segment)
                seen.update(lattice)
                # A session that enters a segment may join lattices, each of which had a latest segment.
                changed.update(lattice if entered.intersection(lattice) else lattice[-1:])
        return sorted(changed)

    def render(self, view: View, unit: str) -> Mapping[str, bytes]:
        """Only the latest segment's file holds the whole lattice, or the files would grow with its square."""
        lattice = lattice_segments(view, unit)
        graph = Graph(view, lattice if unit == lattice[-1] else [unit])
        return render_lattice(graph, file_stem(unit), graph.session_id, self._embeddings) if graph.nodes else {}


class OverlayFiles(_SegmentFiles):
    name = "overlay_files"
    folder = "overlays"

    def changed(self, view: View, after: int) -> Iterable[str]:
        return self._segments_in(view, after, "turns", "analyses")

    def render(self, view: View, unit: str) -> Mapping[str, bytes]:
        if not view.rows("SELECT 1 FROM analyses LIMIT 1"):
            return {}
        graph = Graph(view, [unit])
        return render_overlays(graph, file_stem(unit), graph.session_id, self._embeddings) if graph.nodes else {}


def file_stem(key: str) -> str:
    return key if _PLAIN_NAME.fullmatch(key) else safe_name(key)


def has_own_layout(path: Path) -> bool:
    return path.suffix in _LAYOUTS and starts_with(path, _LAYOUTS[path.suffix])


def render_lattice(graph: Graph, stem: str, session_id: str, embeddings: bool) -> dict[str, bytes]:
    """A node or an edge takes one line, so that the file can be searched and compared."""
    lattice = b'{%s\n"nodes": [\n%s\n],\n"edges": [\n%s\n],\n"metadata": %s\n}\n' % (
        b"" if embeddings else b'\n"format_version": 2,',
        b",\n".join(_json(graph.node_fields(node, embedding=embeddings)) for node in graph.nodes),
        b",\n".join(map(_json, graph.edges())),
        _json(graph.metadata(session_id)),
    )
    recap = recap_file(graph)
    return {f"{stem}.lattice.json": lattice} | ({f"{stem}.recap.txt": recap} if recap else {})


def render_overlays(
    graph: Graph, stem: str, session_id: str, embeddings: bool, *, for_sigma: bool = False
) -> dict[str, bytes]:
    """An overlay that no turn has joined has no file. Sigma recalls only what is in one, and by its vector."""
    files = {}
    scored = [node for node in graph.nodes if node.has_scores and (node.vectors or not for_sigma)]
    strays_join = ["structural"] if for_sigma else []
    for overlay in OVERLAYS:
        if members := [node for node in scored if overlay.name in (node.analysis.overlays or strays_join)]:
            files[f"{overlay.folder}/{stem}.yaml"] = b"session_id: %s\n%sturns:\n%sgenerated_at: %s\n" % (
                _yaml(session_id),
                b"" if embeddings else b"format_version: 2\n",
                b"".join(_overlay_entry(overlay, node, embeddings) for node in members),
                _yaml(iso_time(members[-1].turn.time)),
            )
    return files


def iso_time(time: int) -> str:
    return to_datetime(time).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _overlay_entry(overlay: Overlay, node: Node, embedding: bool) -> bytes:
    turn, analysis = node.turn, node.analysis
    fields: Fields = {"turn_id": turn.turn_id, "role": turn.role, "content": turn.content, "timestamp": turn.time}
    if embedding:
        fields["embedding"] = node.embedding
    fields["project_alignment_score"] = round(overlay.score(analysis.overlay_scores) / 10, 6)
    fields |= {"novelty": analysis.novelty, "importance": analysis.importance}
    return b"  - %s\n" % b"\n    ".join(b"%s: %s" % (name.encode(), _yaml(value)) for name, value in fields.items())


def _json(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def _yaml(value: object) -> bytes:
    """PyYAML formats each float in Python, which is far too slow for vectors."""
    written = _json(value)
    if isinstance(value, str):
        return _NOT_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", written.decode()).encode()
    # YAML 1.1 takes an exponent only with a point before it and a sign after it.
    parts = written.split(b"e")
    pointed = [part if b"." in part.rpartition(b",")[2] else part + b".0" for part in parts[:-1]] + parts[-1:]
    return b"e+".join(pointed).replace(b"e+-", b"e-").replace(b"e++", b"e+")
