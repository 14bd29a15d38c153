"""The project of the directory that a command, a hook or a server runs in."""

from contextlib import suppress
from pathlib import Path

from continuity.analysis.text.cleaning import clean
from continuity.api.request import require_project
from continuity.api.store import Store
from continuity.commands.projects.aliases import JoinKeys
from continuity.commands.projects.merged import part_of
from continuity.commands.projects.project import Project
from continuity.commands.state import ProjectHead, State
from continuity.events.errors import StoreError
from continuity.events.path_spellings import common_spelling
from continuity.events.project_keys import is_remote, path_of, root_of
from continuity.queries.directories import beginnings
from continuity.queries.scope import ALL_PROJECTS
from continuity.sources.projects import Projects


def project_at(store: Store, directory: str, projects: Projects | None = None) -> Project:
    """A checkout that has got a new key since its last turn takes its history along now, so that a read finds it."""
    state = store.state()
    project = (projects or Projects()).of(directory, state)
    key = state.project_key(project.key)
    heads = {each: state.get(ProjectHead, each) for each in (*project.formers, project.folder) if each and each != key}
    with_history = [each for each, head in heads.items() if head and part_of(state, each) == each]
    has_new_key = any(state.project_key(each) != key for each in with_history)
    if has_new_key or _is_new_sibling(state, project) or _is_new_spelling(store, state, project):
        store.handle([JoinKeys(project=project)])
    elif None in heads.values() and (_follows_another(project) or (root_of(key) and state.get(ProjectHead, key))):
        # Noted for later: who holds the folder now, and how to know this checkout after a move. No read needs it.
        with suppress(StoreError):
            store.handle([JoinKeys(project=project)])
    return project


def project_to_read(store: Store, name: str | None) -> str | None:
    if name == ALL_PROJECTS:
        return None
    if name is not None:
        # The name itself is passed on where it will do, so that it means the same as in Python at any moment.
        key = require_project(store, name, any_case=True)
        return name if store.ask(lambda scope: scope.names.project_named(clean(name))) == key else key
    directory = str(Path.cwd())
    here = project_at(store, directory)
    return None if _is_unheard_of(store, here, directory) else store.ask(lambda scope: scope.names.project(here.key))


def _is_unheard_of(store: Store, project: Project, directory: str) -> bool:
    """Whether the store knows neither the project of this directory, even as a hidden one, nor an earlier one there."""
    if _follows_another(project) or store.state().get(ProjectHead, project.key):
        return False
    if store.ask(lambda scope: scope.names.spellings(project.key)):
        return False
    # An older store has no key for the folder of a repository with a remote, only its sessions' directories.
    here = (directory, project.folder)
    return not any(each.directory in here and is_remote(each.project) for each in store.ask(beginnings))


def _follows_another(project: Project) -> bool:
    return project.folder is not None and path_of(project.folder) != project.folder


def _is_new_spelling(store: Store, state: State, project: Project) -> bool:
    """Whether the log knows the repository's folder only as another host or system spells it."""
    folder = project.folder
    if folder is None or folder == project.key or state.get(ProjectHead, folder):
        return False
    is_plain = folder.isascii() and common_spelling(folder) == folder  # which spares most writes a wait for the tables
    return not is_plain and bool(store.ask(lambda scope: scope.names.spellings(folder)))


def _is_new_sibling(state: State, project: Project) -> bool:
    root = root_of(project.key)
    return root not in (None, project.key) and not state.get(ProjectHead, project.key)
