"""What is kept from an agent: the excluded projects, and other people's chats."""

from continuity.projections.view import Hidden
from continuity.queries.chats import chat_families
from continuity.queries.scope import Scope
from continuity.sources.projects import Projects

# A session belongs to the project of its first directory, wherever the agent went from there.
_FIRST_DIRECTORIES = """SELECT DISTINCT project, directory FROM sessions
    WHERE position IN (SELECT min(position) FROM sessions WHERE directory IS NOT NULL GROUP BY session)"""


def hidden_from_agents(scope: Scope, projects: Projects, *, chats: bool) -> Hidden:
    """`chats` lets them through."""
    return Hidden(_excluded(scope, projects), frozenset() if chats else chat_families(scope))


def _excluded(scope: Scope, projects: Projects) -> frozenset[str]:
    if not projects.exclusions:
        return frozenset()
    names = scope.names
    excluded = {project for project in names.projects if projects.excludes_keys(names.project_keys(project))}
    excluded |= {project for project, folder in scope.view.rows(_FIRST_DIRECTORIES) if projects.excludes(folder)}
    return frozenset(key for project in excluded for key in names.project_keys(project))
