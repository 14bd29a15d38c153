"""Which project a checkout is, and which keys in the log are its own earlier history and nobody else's."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, takewhile

from continuity.commands.projects import Checkout, Project
from continuity.commands.state import ProjectHead, State
from continuity.events.project_keys import commit_key, folder_key, path_of, root_of

Look = Callable[[str], Checkout]  # what is in a folder now


def project_of(checkout: Checkout, state: State, look: Look) -> Project:
    """By the repository's remote, else its root commit, else its path."""
    folders = _known(state, partial(folder_key, checkout.folder))
    if not checkout.exists:  # nothing is left to tell by, so it is whatever was there last
        return Project.of(key=folders[-1] if folders else checkout.folder)
    own = (key for key in reversed(folders) if _is_own_folder(state, key, checkout))
    folder = next(own, None) or folder_key(checkout.folder, len(folders) + 1)
    if not checkout.root_commit:
        return Project.of(key=checkout.remote or folder, folder=folder)

    holders = _known(state, partial(commit_key, checkout.root_commit))
    own_commit = next((key for key in _later_keys(state, folder) if key in holders), None)
    unclaimed = [key for key in holders if state.project_key(key) == key]
    if checkout.remote:
        formers = [key for key in unclaimed if key == own_commit or _has_become(state, key, checkout, look)]
        return Project.of(key=checkout.remote, formers=formers, folder=folder)
    unused = commit_key(checkout.root_commit, len(holders) + 1)
    moved_from = (key for key in unclaimed if _has_become(state, key, checkout, look))
    return Project.of(key=own_commit or next(moved_from, unused), folder=folder)


def listed_key(state: State, key: str) -> str:
    """The key that queries give the project, to which all checkouts of a root commit belong until they get a remote."""
    key = state.project_key(key)
    holders = _known(state, partial(commit_key, root)) if (root := root_of(key)) else []
    return next((each for each in holders if state.project_key(each) == each), key)


def _known(state: State, numbered: Callable[[int], str]) -> list[str]:
    return list(takewhile(lambda key: state.get(ProjectHead, key), map(numbered, count(1))))


def _later_keys(state: State, key: str) -> Iterator[str]:
    while (head := state.get(ProjectHead, key)) and head.alias_of:
        yield (key := head.alias_of)


def _is_own_folder(state: State, folder: str, checkout: Checkout) -> bool:
    """One that no repository has taken yet, or that this one has."""
    owner = state.project_key(folder)
    if owner == folder or (checkout.remote and owner == state.project_key(checkout.remote)):
        return True
    return checkout.root_commit is not None and root_of(owner) == checkout.root_commit


def _has_become(state: State, key: str, checkout: Checkout, look: Look) -> bool:
    """Whether each folder that worked under the key has been moved away since, or has got this checkout's remote."""
    head = state.get(ProjectHead, key)
    others = (look(path_of(folder)) for folder in (head.formers if head else ()))
    return all(
        other.root_commit != checkout.root_commit or (checkout.remote and other.remote == checkout.remote)
        for other in others
    )
