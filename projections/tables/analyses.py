"""What analysis has found: scores, vectors, overlay descriptions and compressions, and how to read them back."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import orjson

from continuity.analysis.scoring.overlays import joined_overlays
from continuity.analysis.tool_calls import describe_calls
from continuity.events.envelope import Envelope, Event
from continuity.events.types import (
    ContextCompacted,
    HandoffAnalyzed,
    Link,
    OverlayDescribed,
    TurnAnalyzed,
    TurnRecorded,
    TurnScores,
)
from continuity.projections.projector import TableProjector
from continuity.projections.tables.turns import Turn
from continuity.projections.view import VISIBLE, View

if TYPE_CHECKING:
    from continuity.analysis.models.vectors import Vectors

LATEST_ANALYSIS = f"{VISIBLE} AND (replaced_at IS NULL OR replaced_at > :position)"
# The next three are SQL about one row of `turns`.
# An analysis is refused if its turn has grown meanwhile, so one that comes after a version is of that version.
ANALYSES_OF_VERSION = f"FROM analyses WHERE turn = turns.id AND position > turns.position AND {VISIBLE}"
VECTORS_OF_TURN = f"FROM turn_vectors WHERE turn = turns.id AND {VISIBLE}"
# A turn awaits analysis until it has scores for its text at the view's moment, and a vector if it has words.
PENDING = f"(NOT EXISTS (SELECT 1 {ANALYSES_OF_VERSION}) OR NOT EXISTS (SELECT 1 {VECTORS_OF_TURN}) AND content != '')"
_AMONG = "turn IN (SELECT value FROM json_each(:turns))"


class Analysis(NamedTuple):
    imported: bool
    novelty: float
    importance: float
    is_paradigm_shift: bool
    overlay_scores: dict[str, float]
    tags: list[str]
    links: list[Link]
    overlays: list[str]  # the names of those that it joined, the best first
    scoring: int = 0  # which rules gave the scores


class TurnVectors(NamedTuple):
    model: str
    width: int
    given: bool  # supplied or imported: one vector for the whole turn, of any length
    blob: bytes  # exact where it was given, and else small

    @property
    def rows(self) -> "Vectors":
        from continuity.analysis.models.vectors import from_blob, from_small_blob

        return (from_blob if self.given else from_small_blob)(self.blob, self.width)


def has_vectors(view: View) -> bool:
    return bool(view.rows("SELECT 1 FROM turn_vectors UNION ALL SELECT 1 FROM section_vectors LIMIT 1"))


def analyses_of(view: View, turn_ids: Iterable[str]) -> dict[str, Analysis]:
    """The latest analysis of each of these turns, by `Turn.id`. That of a pending turn is missing or out of date."""
    rows = view.rows(
        f"""SELECT turn, imported, novelty, importance, is_paradigm_shift, overlay_scores, tags, links,
                overlays, scoring FROM analyses WHERE {_AMONG} AND {LATEST_ANALYSIS}""",
        turns=orjson.dumps(list(turn_ids)).decode(),
    )
    loads = orjson.loads
    return {
        turn: Analysis(
            bool(imported),
            novelty,
            importance,
            bool(shift),
            loads(scores),
            loads(tags),
            loads(links),
            overlays.split(),
            scoring,
        )
        for turn, imported, novelty, importance, shift, scores, tags, links, overlays, scoring in rows
    }


def vectors_of(view: View, turn_ids: Iterable[str]) -> dict[str, TurnVectors]:
    """The latest vectors of each of these turns, by `Turn.id`."""
    rows = view.rows(
        f"""SELECT turn, model, width, given, vectors, max(position) FROM turn_vectors
            WHERE {_AMONG} AND {VISIBLE} GROUP BY turn""",
        turns=orjson.dumps(list(turn_ids)).decode(),
    )
    return {turn: TurnVectors(model, width, bool(given), blob) for turn, model, width, given, blob, _ in rows}


def pending_among(view: View, turns: Iterable[Turn]) -> set[str]:
    """The `Turn.id` of each of these turns that awaits analysis."""
    sql = f"SELECT id FROM turns WHERE position IN (SELECT value FROM json_each(:positions)) AND {PENDING}"
    return {turn for (turn,) in view.rows(sql, positions=orjson.dumps([turn.position for turn in turns]).decode())}


def calls_in(turn: Turn) -> list[tuple[str, object]]:
    """Each call's name and input."""
    return [(tool["name"], tool["input"]) for tool in orjson.loads(turn.tools_json or "[]")]


def gist_of(turn: Turn) -> str:
    """What the turn says, or what it does where it says nothing."""
    return turn.content if turn.content.strip() else describe_calls(calls_in(turn))


class AnalysesProjector(TableProjector):
    name = "analyses"
    version = 3
    schema = {
        "analyses": (
            # `importance` has no type, so that an imported 7.5 and a computed 7 both come back as they went in.
            """CREATE TABLE analyses (position INTEGER PRIMARY KEY, time INTEGER, replaced_at INTEGER, turn TEXT,
                project TEXT, family TEXT, segment TEXT, imported INTEGER, novelty REAL, importance,
                is_paradigm_shift INTEGER, overlays TEXT, overlay_scores TEXT, tags TEXT, links TEXT,
                scoring INTEGER)""",
            "CREATE INDEX analyses_by_turn ON analyses (turn)",
            "CREATE INDEX analyses_by_scoring ON analyses (scoring) WHERE NOT imported AND replaced_at IS NULL",
        ),
        "turn_vectors": (
            """CREATE TABLE turn_vectors (position INTEGER PRIMARY KEY, time INTEGER, turn TEXT, project TEXT,
                family TEXT, model TEXT, width INTEGER, given INTEGER, vectors BLOB)""",
            "CREATE INDEX vectors_by_turn ON turn_vectors (turn, position, time, model, given)",
        ),
        "section_vectors": (
            """CREATE TABLE section_vectors (position INTEGER, time INTEGER, handoff TEXT, ordinal INTEGER,
                project TEXT, model TEXT, width INTEGER, vectors BLOB, PRIMARY KEY (position, ordinal))""",
            "CREATE INDEX vectors_by_handoff ON section_vectors (handoff, position, time, model)",
        ),
        "overlay_descriptions": (
            """CREATE TABLE overlay_descriptions (position INTEGER PRIMARY KEY, time INTEGER, project TEXT,
                overlay TEXT, description TEXT)""",
        ),
        "compressions": (
            "CREATE TABLE compressions (position INTEGER PRIMARY KEY, time INTEGER, segment TEXT, figures TEXT)",
            "CREATE INDEX compressions_by_segment ON compressions (segment)",
        ),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        for envelope, data, vectors in events:
            if type(data) is TurnRecorded:
                if vectors and data.body:
                    _add_vectors(db, envelope, envelope.id, (data.embedding_model, data.width, True, vectors))
            elif type(data) is TurnAnalyzed and data.body:
                _add_analysis(db, envelope, data, data.body)
                if vectors:
                    blob = vectors if data.given else _small(vectors, data.width or 1)
                    _add_vectors(db, envelope, data.of, (data.embedding_model, data.width, data.given, blob))
            elif type(data) is HandoffAnalyzed and data.body and vectors:
                _add_sections(db, envelope, data, data.body.rows, vectors)
            elif type(data) is OverlayDescribed:
                description = data.body.description if data.body else None
                _insert(db, "overlay_descriptions", envelope, envelope.project, data.overlay, description)
            elif type(data) is ContextCompacted and data.compression:
                _insert(db, "compressions", envelope, envelope.segment, data.compression.model_dump_json())


def _add_analysis(db: sqlite3.Connection, envelope: Envelope, analyzed: TurnAnalyzed, scores: TurnScores) -> None:
    replace = "UPDATE analyses SET replaced_at = ? WHERE turn = ? AND replaced_at IS NULL"
    db.execute(replace, (envelope.position, analyzed.of))
    where = (analyzed.of, envelope.project, envelope.family, envelope.segment)
    figures = (analyzed.imported, scores.novelty, scores.importance, scores.is_paradigm_shift)
    overlays = " ".join(overlay.name for overlay in joined_overlays(scores.overlay_scores))
    lists = (orjson.dumps(each).decode() for each in (scores.overlay_scores, scores.tags, scores.links))
    _insert(db, "analyses", envelope, None, *where, *figures, overlays, *lists, analyzed.scoring)


def _add_vectors(db: sqlite3.Connection, envelope: Envelope, turn: str, vectors: tuple[object, ...]) -> None:
    _insert(db, "turn_vectors", envelope, turn, envelope.project, envelope.family, *vectors)


def _add_sections(
    db: sqlite3.Connection, envelope: Envelope, analyzed: HandoffAnalyzed, rows: Sequence[int], vectors: bytes
) -> None:
    start, vectors = 0, _small(vectors, analyzed.width)
    for ordinal, count in enumerate(rows, 1):
        end = start + count * analyzed.width
        model = (analyzed.embedding_model, analyzed.width)
        _insert(db, "section_vectors", envelope, analyzed.of, ordinal, envelope.project, *model, vectors[start:end])
        start = end


def _small(vectors: bytes, width: int) -> bytes:
    from continuity.analysis.models.vectors import from_blob, to_small_blob

    return to_small_blob(from_blob(vectors, width))


def _insert(db: sqlite3.Connection, table: str, envelope: Envelope, *values: object) -> None:
    db.execute(
        f"INSERT INTO {table} VALUES (?, ?{', ?' * len(values)})", (envelope.position, envelope.occurred_at, *values)
    )
