"""The project of the directory that a command, a hook or a server runs in."""

from continuity.api.store import Store
from continuity.commands.aliases import JoinKeys
from continuity.commands.projects import Project
from continuity.commands.state import ProjectHead, State
from continuity.events.project_keys import root_of
from continuity.sources.projects import Projects


def project_at(store: Store, directory: str, projects: Projects | None = None) -> Project:
    """A checkout that has got a new key since its last turn takes its history along now, so that a read finds it."""
    state = State(store.log.salt, store.log.head)
    project = (projects or Projects()).of(directory, state)
    key = state.project_key(project.key)
    own = [each for each in (*project.formers, project.folder) if state.get(ProjectHead, each)]
    if any(state.project_key(each or key) != key for each in own) or _is_new_sibling(state, project):
        store.handle([JoinKeys(project=project)])
    return project


def _is_new_sibling(state: State, project: Project) -> bool:
    root = root_of(project.key)
    return root not in (None, project.key) and not state.get(ProjectHead, project.key)
