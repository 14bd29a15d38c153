"""One Sigma session, put together from its lattice and its overlays, as the commands that record it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, get_args

from continuity.analysis.scoring.overlays import OVERLAYS, Overlay
from continuity.analysis.text.documents import LimitError, check_fields
from continuity.commands.identity import Session
from continuity.commands.sigma import ImportScoredTurn
from continuity.events.errors import ContinuityError
from continuity.events.types import EdgeType
from continuity.sources.parsing.json_lines import Record
from continuity.sources.reader import Found, Item, Skipped, fields_of, text_of, time_of

_SIGMA_SHIFT = 0.7
_MAX_ENTRIES = 500_000  # each takes far more memory as a turn or a fault than it did as a value


def turn_key(session_id: str, turn_id: object) -> str:
    return f"sigma:{session_id}\n{turn_id}"


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def entries_of(value: object) -> list[Any]:
    """A list of nodes, turns or edges."""
    if len(entries := listed(value)) > _MAX_ENTRIES:
        raise LimitError(f"over the limit of {_MAX_ENTRIES:,} turns or edges")
    return entries


class SigmaSession:
    def __init__(self, session: Session, lattice: Record, overlays: Mapping[Overlay, Record]) -> None:
        self._session = session
        self._model = text_of(fields_of(lattice.get("metadata")).get("embedding_model"))
        self._faults: list[Skipped] = []
        self._nodes = self._by_id(entries_of(lattice.get("nodes")), "node")
        self._in_lattice = set(self._nodes)
        for overlay, document in overlays.items():
            self._merge(overlay, entries_of(document.get("turns")))
        self._nodes = dict(sorted(self._nodes.items(), key=lambda item: time_of(item[1].get("timestamp")) or math.inf))
        self._links = self._links_by_turn(entries_of(lattice.get("edges")))
        self._widths = self._usual_widths()

    def items(self) -> Iterator[Item]:
        yield from self._faults
        for turn_id, node in self._nodes.items():
            place = f"turn {turn_id!r:.60}"
            try:
                vector = self._vector(node)
            except ValueError as error:
                vector = {}
                yield Skipped(place, f"the turn is kept without its vector, since {error}")
            try:
                yield Found(self._command(turn_id, node, vector), place)
            except (ContinuityError, LimitError) as error:
                yield Skipped(place, str(error))

    def _by_id(self, entries: list[Any], noun: str) -> dict[str, Record]:
        """Sigma's ids are milliseconds, so two turns may share one. The second is kept under a numbered id."""
        found: dict[str, Record] = {}
        seen: Counter[str] = Counter()
        for number, entry in enumerate(map(fields_of, entries), 1):
            turn_id = entry.get("id") or entry.get("turn_id")
            if not isinstance(turn_id, str | int):
                self._faults.append(Skipped(f"{noun} {number}", "it has no id"))
            elif found.get(name := str(turn_id)) != entry:
                seen[name] += 1
                found[name if seen[name] == 1 else f"{name}-{seen[name]}"] = dict(entry)
        return found

    def _merge(self, overlay: Overlay, entries: list[Any]) -> None:
        """An overlay holds the turns that compression took out of the lattice, and may hold a vector that it lacks."""
        for turn_id, entry in self._by_id(entries, f"{overlay.name} turn").items():
            node = self._nodes.setdefault(turn_id, entry | {"importance_score": entry.get("importance")})
            node["embedding"] = node.get("embedding") or entry.get("embedding")
            if turn_id not in self._in_lattice:
                score = entry.get("project_alignment_score") or 0
                # Sigma's documents give a share of one, and its code a whole number up to ten.
                points = round(10 * score, 6) if isinstance(score, float) and score <= 1 else score
                node["overlay_scores"] = fields_of(node.get("overlay_scores")) | {overlay.key: points}

    def _links_by_turn(self, edges: list[Any]) -> dict[str, list[tuple[object, ...]]]:
        """An edge goes with the later of its two turns."""
        order = {turn_id: index for index, turn_id in enumerate(self._nodes)}
        links: dict[str, list[tuple[object, ...]]] = {turn_id: [] for turn_id in order}
        for number, edge in enumerate(map(fields_of, edges), 1):
            start, end, kind, weight = (
                str(edge.get("from")),
                str(edge.get("to")),
                edge.get("type"),
                edge.get("weight", 1),
            )
            if kind not in get_args(EdgeType) or not isinstance(weight, int | float) or not 0 <= abs(weight) < 2**31:
                self._faults.append(Skipped(f"edge {number}", "its type or its weight is not one of a lattice"))
            elif start not in order or end not in order:
                self._faults.append(Skipped(f"edge {number}", "one of its ends is no turn of this session"))
            elif order[start] <= order[end]:
                links[end].append((kind, "from", start, weight))
            else:
                links[start].append((kind, "to", end, weight))
        for before, turn_id in pairwise(order):
            if turn_id not in self._in_lattice:
                links[turn_id].append(("temporal", "from", before, 0.5))
        return links

    def _usual_widths(self) -> dict[str | None, int]:
        counts = Counter((self._model_of(node), len(listed(node.get("embedding")))) for node in self._nodes.values())
        return {model: width for (model, width), _ in reversed(counts.most_common()) if width}

    def _model_of(self, node: Record) -> str | None:
        return text_of(node.get("embedding_model")) or self._model

    def _vector(self, node: Record) -> Record:
        from continuity.analysis.models.vectors import (
            checked_vector,  # a hook loads every reader, and must do without NumPy
        )

        if not node.get("embedding"):
            return {}
        model = self._model_of(node)
        vector = checked_vector(node["embedding"], self._widths.get(model))
        return {"embedding": vector.tolist(), "embedding_model": model or f"sigma-{vector.size}"}

    def _command(self, turn_id: str, node: Record, vector: Record) -> ImportScoredTurn:
        return ImportScoredTurn.of(
            session=self._session,
            source_key=turn_key(self._session.id, turn_id),
            turn_id=turn_id,
            role=node.get("role"),
            content=node.get("content"),
            timestamp=time_of(node.get("timestamp")),
            scores=self._scores(turn_id, node),
            from_lattice=turn_id in self._in_lattice,
            **vector,
        )

    def _scores(self, turn_id: str, node: Record) -> Record | None:
        """None for a turn that was still pending when the file was written."""
        novelty, importance = node.get("novelty") or 0, node.get("importance_score") or 0
        if not (novelty or importance or any(kind != "temporal" for kind, *_ in self._links[turn_id])):
            return None
        is_shift = node.get("is_paradigm_shift")  # an overlay does not say
        is_novel = isinstance(novelty, int | float) and novelty >= _SIGMA_SHIFT
        scores, tags = fields_of(node.get("overlay_scores")), listed(node.get("semantic_tags"))
        check_fields(len(scores) + len(tags), "tags and scores in a turn")
        return {
            "novelty": novelty,
            "importance": importance,
            "is_paradigm_shift": is_novel if is_shift is None else is_shift,
            "overlay_scores": {overlay.key: 0 for overlay in OVERLAYS} | scores,
            "tags": tags,
            "links": self._links[turn_id],
        }
