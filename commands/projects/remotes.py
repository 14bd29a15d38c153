"""Follows a repository from one remote to the next, and gives the old remote's later clones a key of their own.

A remote changes when a repository moves, and also when a clone of a template becomes a project of its own. So the
history goes with the one checkout, and not with the address.
"""

from collections.abc import Sequence
from itertools import count
from pathlib import PurePosixPath

from continuity.commands.projects.git import Checkout, Look
from continuity.commands.projects.merged import noted_at, noted_checkouts, part_of
from continuity.commands.state import State
from continuity.events.project_keys import folder_key, is_fingerprint_of, is_remote, path_of


def remote_key(state: State, checkout: Checkout, look: Look) -> str | None:
    """The remote itself, unless another repository has left it and taken that key along."""
    if checkout.remote is None:
        return None

    def is_open(key: str) -> bool:
        part = part_of(state, key)
        if part == key or part == part_of(state, checkout.fingerprint or checkout.folder):
            return True
        return any(look(folder).remote == checkout.remote for folder in _other_folders(state, part, checkout))

    return next(filter(is_open, (folder_key(checkout.remote, number) for number in count(1))))


def former_remotes(
    state: State, checkout: Checkout, present: str | None, folder_keys: Sequence[str], look: Look
) -> list[str]:
    """The keys of the remotes that this checkout had before, but for those that another checkout still needs."""
    if present and _is_anothers(state, present, checkout):
        return []
    earlier = [part_of(state, key) for key in folder_keys if _was_here_before_moving(state, checkout, key)]
    if checkout.fingerprint:
        earlier.append(part_of(state, checkout.fingerprint))

    def needs(other: Checkout, key: str) -> bool:
        is_related = other.remote == path_of(key) or (other.root_commit and other.root_commit == checkout.root_commit)
        is_same = other.fingerprint is not None and other.fingerprint == checkout.fingerprint
        return bool(is_related) and not is_same and not checkout.has_remote_of(other)

    return [
        key
        for key in dict.fromkeys(earlier)
        if is_remote(path_of(key)) and path_of(key) != checkout.remote
        if not any(needs(look(folder), key) for folder in _other_folders(state, key, checkout))
        if not _may_have_clone_elsewhere(state, key, checkout, look)
    ]


def _is_anothers(state: State, key: str, checkout: Checkout) -> bool:
    """Whether only repositories with other root commits have recorded there, as after a slip in `remote set-url`."""
    fingerprints = noted_checkouts(state, part_of(state, key)).fingerprints
    return bool(fingerprints) and not any(is_fingerprint_of(each, checkout.root_commit) for each in fingerprints)


def _may_have_clone_elsewhere(state: State, key: str, checkout: Checkout, look: Look) -> bool:
    """A second clone whose folder is gone may only have moved. That is risked for a repository that keeps its name."""
    if checkout.remote is None or _have_one_name(key, checkout.remote):
        return False
    has_second = len(noted_checkouts(state, key).fingerprints) > 1
    return has_second and not all(look(folder).exists for folder in _other_folders(state, key, checkout))


def _have_one_name(remote: str, other: str) -> bool:
    return PurePosixPath(remote).name == PurePosixPath(other).name


def _was_here_before_moving(state: State, checkout: Checkout, folder: str) -> bool:
    """For a store with no fingerprint: the folder had a remote of the same name, and this `.git` existed by then."""
    key = part_of(state, folder)
    if not (checkout.remote and checkout.created_at) or key == checkout.remote:
        return False
    if not _have_one_name(key, checkout.remote) or noted_checkouts(state, key).fingerprints:
        return False
    return checkout.created_at <= (noted_at(state, folder) or 0)


def _other_folders(state: State, key: str, checkout: Checkout) -> list[str]:
    return [folder for folder in noted_checkouts(state, key).folders if folder != checkout.folder]
