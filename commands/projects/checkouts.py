"""Which project a checkout is, and which keys in the log are its own earlier history and nobody else's."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import count, takewhile

from continuity.commands.projects.git import Checkout, Look
from continuity.commands.projects.merged import merge_of, noted_checkouts, part_of
from continuity.commands.projects.project import Project
from continuity.commands.projects.remotes import former_remotes, remote_key
from continuity.commands.state import ProjectHead, State
from continuity.events.path_spellings import common_spelling
from continuity.events.project_keys import commit_key, folder_key, is_folder, root_of


def project_of(checkout: Checkout, state: State, look: Look) -> Project:
    """By the repository's remote, else its root commit, else its path."""
    folders = _known(state, partial(folder_key, checkout.folder))
    last = folders[-1] if folders else checkout.folder
    if not checkout.exists:  # nothing is left to tell by, so it is whatever was there last
        return Project.of(key=last, told_by="directory")

    holder = part_of(state, last)
    remote = remote_key(state, checkout, look)
    key, formers = remote, []
    if checkout.root_commit:
        commit_keys = _known(state, partial(commit_key, checkout.root_commit))
        own = [each for each in commit_keys if _is_own(state, each, checkout, holder, look)]
        if checkout.remote:
            formers = own
        else:
            key = holder if holder in own else next(iter(own), commit_key(checkout.root_commit, len(commit_keys) + 1))
    formers += filter(None, (checkout.fingerprint, *former_remotes(state, checkout, remote, folders, look)))

    # The folder's last key is this checkout's if no repository has taken it yet, or if this one has.
    keeps_folder = holder in (last, *formers) or state.project_key(last) == (key and state.project_key(key))
    if merge := merge_of(state, last):
        # A merged key cannot also be a repository's alias, so a repository that is begun there takes the next one.
        keeps_folder = not (key or merge.folder_gone)
        if key and not merge.folder_gone:
            formers.append(last)
    folder = last if keeps_folder else folder_key(checkout.folder, len(folders) + 1)
    return Project.of(key=key or folder, formers=formers, folder=folder, told_by="directory")


def listed_keys(state: State, keys: Iterable[str]) -> set[str]:
    """One key for each project, where a folder may be among them in several spellings."""
    listed = sorted((_listed_key(state, key) for key in keys), reverse=True)
    return set({common_spelling(key) if is_folder(key) else key: key for key in listed}.values())


def _listed_key(state: State, key: str) -> str:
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
    if merge_of(state, key):  # what was noted since the merge is an alias of the joined project
        return key == holder or part_of(state, checkout.fingerprint or "") in (key, state.project_key(key))
    if not head or head.alias_of:
        return False
    fingerprints, folders = noted_checkouts(state, key)

    def shares_key(other: Checkout) -> bool:
        is_same = other.fingerprint is not None and other.fingerprint == checkout.fingerprint
        if is_same or other.root_commit != checkout.root_commit or checkout.has_remote_of(other):
            return False
        return not fingerprints or other.fingerprint in fingerprints  # an older store has none to tell by

    if key == holder or checkout.fingerprint in fingerprints:
        return not any(shares_key(look(folder)) for folder in folders if folder != checkout.folder)
    return bool(checkout.remote and folders) and all(checkout.has_remote_of(look(folder)) for folder in folders)
