"""One overlay as of a moment: its description, and the turns that belong to it most."""

from datetime import datetime

from continuity.analysis.scoring.overlays import Overlay
from continuity.events.times import to_datetime
from continuity.events.types import Model, Role
from continuity.projections.tables.analyses import LATEST_ANALYSIS, gist_of
from continuity.projections.tables.turns import turns_where
from continuity.projections.view import VISIBLE
from continuity.queries.scope import Scope


class OverlayTurn(Model):
    turn_id: str
    mark: str
    segment_key: str | None
    role: Role
    content: str
    timestamp: datetime
    score: int | float
    novelty: float
    importance: int | float


class OverlayTurns(Model):
    name: str
    description: str
    total: int
    turns: list[OverlayTurn]  # the highest score first


def overlay_turns(scope: Scope, overlay: Overlay, limit: int | None) -> OverlayTurns:
    view = scope.view
    members = f"FROM analyses WHERE instr(overlays, :name) AND {scope.where} AND {LATEST_ANALYSIS}"
    values = {"name": overlay.name, **scope.values}
    rows = view.rows(
        f"""SELECT turn, novelty, importance,
                (SELECT coalesce(max(value), 0) FROM json_each(overlay_scores) WHERE key GLOB :keys) AS score
            {members} ORDER BY score DESC, importance DESC, time DESC, position DESC LIMIT :limit""",
        keys=f"{overlay.number}*",
        limit=-1 if limit is None else limit,
        **values,
    )
    turns = [
        OverlayTurn(
            turn_id=turn.turn_id,
            mark=turn.mark,
            segment_key=turn.segment,
            role=turn.role,
            content=gist_of(turn),
            timestamp=to_datetime(turn.time),
            score=score,
            novelty=novelty,
            importance=importance,
        )
        for turn_id, novelty, importance, score in rows
        for turn in turns_where(view, "id = :id", id=turn_id)
    ]
    description = own_descriptions(scope).get(overlay.key, overlay.description)
    total = view.value(f"SELECT count(*) {members}", **values)
    return OverlayTurns(name=overlay.name, description=description, total=total, turns=turns)


def own_descriptions(scope: Scope) -> dict[str, str]:
    """The project's own descriptions, by overlay key."""
    if scope.project is None:
        return {}
    rows = scope.view.rows(
        f"SELECT overlay, description FROM overlay_descriptions WHERE {scope.where_project} AND {VISIBLE} "
        "ORDER BY position",
        **scope.values,
    )
    return {overlay: description for overlay, description in dict(rows).items() if description}
