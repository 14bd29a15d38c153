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
    zone: str  # in which the page gives every time, as the texts that agents get do
    stops: list[datetime]


def overview(scope: Scope, zone: str, *, everywhere: bool) -> Overview:
    """Of the scope's project, else of all or of the most recently active one. A forgotten one has nothing left."""
    activity = {key: _last_activity(scope.within(key)) for key in scope.names.projects}
    keys = sorted(filter(activity.get, activity), key=activity.__getitem__, reverse=True)
    project = scope.project or (None if everywhere else next(iter(keys), None))
    return Overview(
        position=scope.view.position,
        projects=[ProjectName(key=key, label=scope.names.label(key)) for key in keys],
        project=project,
        zone=zone,
        stops=[to_datetime(time) for time in _stops(scope.within(project))],
    )


def _last_activity(scope: Scope) -> int:
    return max(
        scope.view.value(f"SELECT max(time) FROM {table} WHERE project = :key", key=key) or 0
        for table in ("turns", "handoffs", "rules")
        for key in scope.projects or ()
    )


def _stops(scope: Scope) -> list[int]:
    """Evenly spaced in activity rather than in time, so that a quiet month takes up none of the slider."""
    every_time = " UNION ALL ".join(f"SELECT time FROM {table} WHERE {scope.where_project}" for table in _DATED_TABLES)
    times = sorted({time for (time,) in scope.view.rows(every_time, **scope.values)})
    if len(times) <= _MOST_STOPS:
        return times
    return [times[stop * (len(times) - 1) // (_MOST_STOPS - 1)] for stop in range(_MOST_STOPS)]
