"""Which project a checkout is, and which keys in the log are its own earlier history and nobody else's."""

from collections.abc import Callable
from functools import partial
from itertools import count, takewhile

from continuity.commands.projects.git import Checkout
from continuity.commands.projects.project import Project
from continuity.commands.state import ProjectHead, State
from continuity.events.project_keys import BY_COMMIT, commit_key, folder_key, path_of, root_of

Look = Callable[[str], Checkout]  # what is in a folder now


def project_of(checkout: Checkout, state: State, look: Look) -> Project:
    """By the repository's remote, else its root commit, else its path."""
    folders = _known(state, partial(folder_key, checkout.folder))
    last = folders[-1] if folders else checkout.folder
    if not checkout.exists:  # nothing is left to tell by, so it is whatever was there last
        return Project.of(key=last, told_by="directory")

    holder = state.project_key(last)
    key, formers = checkout.remote, []
    if checkout.root_commit:
        commit_keys = _known(state, partial(commit_key, checkout.root_commit))
        own = [each for each in commit_keys if _is_own(state, each, checkout, holder, look)]
        if checkout.remote:
            formers = own
        else:
            key = holder if holder in own else next(iter(own), commit_key(checkout.root_commit, len(commit_keys) + 1))
            formers = [checkout.fingerprint] if checkout.fingerprint else []

    # The folder's last key is this checkout's if no repository has taken it yet, or if this one has.
    keeps_folder = holder in (last, key and state.project_key(key), *formers)
    folder = last if keeps_folder else folder_key(checkout.folder, len(folders) + 1)
    return Project.of(key=key or folder, formers=formers, folder=folder, told_by="directory")


def listed_key(state: State, key: str) -> str:
    """The key that queries give the project, to which all checkouts of a root commit belong until they get a remote."""
    key = state.project_key(key)
    holders = _known(state, partial(commit_key, root)) if (root := root_of(key)) else []
    return next((each for each in holders if state.project_key(each) == each), key)


def _known(state: State, numbered: Callable[[int], str]) -> list[str]:
    return list(takewhile(lambda key: state.get(ProjectHead, key), map(numbered, count(1))))


def _is_own(state: State, key: str, checkout: Checkout, holder: str, look: Look) -> bool:
    """Whether what was recorded under a key by commit is this checkout's. `holder` is the last project in its folder.

    That the key's folder is gone proves nothing: another copy of the same template may have been renamed or deleted.
    """
    head = state.get(ProjectHead, key)
    if not head or head.alias_of:
        return False
    fingerprints = [former for former in head.formers if former.startswith(BY_COMMIT)]
    folders = [path_of(former) for former in head.formers if former not in fingerprints]

    def has_same_remote(other: Checkout) -> bool:
        return checkout.remote is not None and other.remote == checkout.remote

    def shares_key(other: Checkout) -> bool:
        is_same = other.fingerprint is not None and other.fingerprint == checkout.fingerprint
        if is_same or other.root_commit != checkout.root_commit or has_same_remote(other):
            return False
        return not fingerprints or other.fingerprint in fingerprints  # an older store has none to tell by

    if key == holder or checkout.fingerprint in fingerprints:
        return not any(shares_key(look(folder)) for folder in folders if folder != checkout.folder)
    return bool(checkout.remote and folders) and all(has_same_remote(look(folder)) for folder in folders)
