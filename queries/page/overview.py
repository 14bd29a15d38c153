"""What the page needs before any view: the projects, and the moments that its slider stops at."""

from datetime import datetime

from continuity.events.times import to_datetime
from continuity.events.types import Model
from continuity.queries.scope import Scope

_MOST_STOPS = 400
_DATED_TABLES = ("turns", "handoffs", "segments", "compactions", "retractions")


class ProjectName(Model):
    key: str
    label: str


class Overview(Model):
    position: int
    projects: list[ProjectName]  # the most recently active first
    project: str | None
    stops: list[datetime]


def overview(scope: Scope) -> Overview:
    """Of the scope's project, else of the most recently active one."""
    keys = sorted(scope.names.projects, key=lambda key: _last_activity(scope.within(key)), reverse=True)
    project = scope.project or next(iter(keys), None)
    return Overview(
        position=scope.view.position,
        projects=[ProjectName(key=key, label=scope.names.label(key)) for key in keys],
        project=project,
        stops=[to_datetime(time) for time in _stops(scope.within(project))],
    )


def _last_activity(scope: Scope) -> int:
    return max(
        scope.view.value(f"SELECT max(time) FROM {table} WHERE project = :key", key=key) or 0
        for table in ("turns", "handoffs")
        for key in scope.projects or ()
    )


def _stops(scope: Scope) -> list[int]:
    """Evenly spaced in activity rather than in time, so that a quiet month takes up none of the slider."""
    every_time = " UNION ALL ".join(f"SELECT time FROM {table} WHERE {scope.where_project}" for table in _DATED_TABLES)
    times = sorted({time for (time,) in scope.view.rows(every_time, **scope.values)})
    if len(times) <= _MOST_STOPS:
        return times
    return [times[stop * (len(times) - 1) // (_MOST_STOPS - 1)] for stop in range(_MOST_STOPS)]
