"""The active entity, with BOND's counter: how many prompts there have been since the last restore."""

from continuity.projections.tables.turns import CURRENT, MAIN_THREAD
from continuity.projections.view import VISIBLE
from continuity.queries.restore.recent_work import Focus, focus
from continuity.queries.scope import Scope

# A recall and the context for a prompt are recorded in the same way, and give no fresh baseline.
_A_RESTORE = "(occasion IN ('restore', 'warm_restore') OR occasion GLOB 'SessionStart*')"


def focus_with_counter(scope: Scope) -> Focus:
    return focus(scope).model_copy(update={"prompts_since_restore": _prompts_since_restore(scope)})


def _prompts_since_restore(scope: Scope) -> int:
    """It goes by time, so that older history adds nothing by being imported late."""
    # As with a handoff, a restore for no family in particular is every family's.
    for_family = scope.within(family=scope.family).where_handoffs
    served = f"{_A_RESTORE} AND (project IS NULL OR {scope.where_project}) AND {for_family} AND {VISIBLE}"
    latest = scope.view.rows(
        f"SELECT time, position FROM served WHERE {served} ORDER BY position DESC LIMIT 1", **scope.values
    )
    since, after = latest[0] if latest else (-1, 0)
    prompts = f"role = 'user' AND kind = 'message' AND {MAIN_THREAD} AND (time, origin) > (:since, :after)"
    sql = f"SELECT count(*) FROM turns WHERE {scope.where} AND {prompts} AND {CURRENT}"
    return int(scope.view.value(sql, since=since, after=after, **scope.values))
