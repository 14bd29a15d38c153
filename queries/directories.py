"""Lists the directories in which sessions began, each with its project and family."""

from typing import NamedTuple

from continuity.queries.scope import Scope

# A session belongs to the project of its first directory, wherever the agent went from there.
_BEGINNINGS = """SELECT DISTINCT project, family, directory FROM sessions
    WHERE position IN (SELECT min(position) FROM sessions WHERE directory IS NOT NULL GROUP BY session)"""


class Beginning(NamedTuple):
    project: str  # its current key
    family: str
    directory: str


def beginnings(scope: Scope) -> list[Beginning]:
    return [Beginning(scope.names.project(project), *rest) for project, *rest in scope.view.rows(_BEGINNINGS)]
