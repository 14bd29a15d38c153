"""Lists the turns and handoffs that await analysis, and those that a change of model would analyse again."""

from collections.abc import Sequence

from continuity.projections.tables.analyses import ANALYSES_OF_VERSION, PENDING, VECTORS_OF_TURN
from continuity.projections.tables.handoffs import sections_of
from continuity.projections.tables.turns import CURRENT
from continuity.projections.view import VISIBLE, View
from continuity.queries.scope import Scope

_OF_ANOTHER_MODEL = f"(SELECT model IS NOT :model {VECTORS_OF_TURN} ORDER BY position DESC LIMIT 1)"
_UNEMBEDDED = f"""{VISIBLE} AND NOT EXISTS (
    SELECT 1 FROM section_vectors WHERE handoff = handoffs.id AND {VISIBLE} AND model = coalesce(:model, model))"""


def pending_analyses(scope: Scope) -> int:
    """How many turns wait for their scores or their vector."""
    return int(
        scope.view.value(f"SELECT count(*) FROM turns WHERE {scope.where} AND {CURRENT} AND {PENDING}", **scope.values)
    )


def pending_turns(view: View, *, with_vectors_only: bool = False) -> list[int]:
    """The positions of the present's pending turns, a conversation at a time. Asking again costs only what is new."""
    key = f"analysed_through:{with_vectors_only}"
    wanted = f"{PENDING} AND EXISTS (SELECT 1 {VECTORS_OF_TURN} AND given)" if with_vectors_only else PENDING
    positions = _in_conversation_order(view, f"position > :settled AND {wanted}", settled=view.cache.get(key, 0))
    view.cache[key] = min(positions, default=view.position + 1) - 1
    return positions


def turns_with_old_scores(view: View, model: str | None, scoring: int) -> list[int]:
    """The turns that older rules scored, and whose vectors will do for scoring them again: given, or this model's."""
    old = "SELECT turn FROM analyses WHERE scoring < :scoring AND NOT imported AND replaced_at IS NULL"
    if not view.rows(f"{old} LIMIT 1", scoring=scoring):
        return []
    latest = f"(SELECT given OR model IS :model {VECTORS_OF_TURN} ORDER BY position DESC LIMIT 1)"
    usable = f"coalesce({latest}, :model IS NOT NULL)"  # a turn with no words has none
    return _in_conversation_order(view, f"id IN ({old}) AND {usable} AND NOT {PENDING}", model=model, scoring=scoring)


def outdated_turns(scope: Scope, model: str) -> list[int]:
    """The turns whose analysis is not what this model and the present overlay descriptions would give."""
    view = scope.view
    found = set(
        _in_conversation_order(
            view,
            f"""({PENDING} OR {_OF_ANOTHER_MODEL} OR (SELECT given {VECTORS_OF_TURN} ORDER BY position DESC LIMIT 1)
                 OR EXISTS (SELECT 1 {ANALYSES_OF_VERSION} AND imported AND replaced_at IS NULL))""",
            model=model,
        )
    )
    for project, described_at in view.rows("SELECT project, max(position) FROM overlay_descriptions GROUP BY project"):
        own = scope.within(project)
        stale = f"{own.where} AND NOT EXISTS (SELECT 1 {ANALYSES_OF_VERSION} AND position > :described_at)"
        found.update(_in_conversation_order(view, stale, described_at=described_at, **own.values))
    return [position for position in _in_conversation_order(view, "TRUE") if position in found]


def turns_of_other_models(view: View, model: str) -> int:
    return int(view.value(f"SELECT count(*) FROM turns WHERE {CURRENT} AND {_OF_ANOTHER_MODEL}", model=model))


def pending_handoffs(view: View, model: str | None = None) -> list[int]:
    """The handoffs with no vectors, or with none by that model. Old versions count, for a read of the past."""
    return [position for (position,) in view.rows(f"SELECT position FROM handoffs WHERE {_UNEMBEDDED}", model=model)]


def sections_to_embed(view: View, positions: Sequence[int], model: str | None) -> dict[tuple[int, str], list[str]]:
    """The sections' texts, by their handoff's position and id, for those of these handoffs that are pending still."""
    sql = f"SELECT id FROM handoffs WHERE position = :at AND {_UNEMBEDDED}"
    return {
        (position, handoff): [section.text for section in sections_of(view, position)]
        for position in positions
        if (handoff := view.value(sql, at=position, model=model))
    }


def _in_conversation_order(view: View, condition: str, **values: object) -> list[int]:
    # The newest family comes first. Its segments come in order, as a turn is scored against those before a split too.
    opened = "(SELECT position FROM segments WHERE segment = turns.segment)"
    sql = f"""SELECT position FROM turns WHERE {condition} AND {CURRENT}
        ORDER BY max(time) OVER (PARTITION BY family) DESC, family, {opened}, agent, time, origin"""
    return [position for (position,) in view.rows(sql, **values)]
