"""The keys of projects that have no remote. Neither a path nor a root commit belongs to one repository alone.

A folder is emptied and used again, and many repositories start from one template. So the second holder of either gets a
numbered key of its own, and an alias from a key takes only that holder's history along.
"""

import re
from collections.abc import Callable
from hashlib import sha256
from itertools import count

BY_COMMIT = "commit:"


def folder_key(path: str, number: int) -> str:
    """A remote that a repository has left is numbered in the same way."""
    return path if number == 1 else f"folder{number}:{path}"


def latest_holder(name: str, is_known: Callable[[str], object]) -> str:
    """The key that a caller means by a name. A path means the last holder of that folder, and not the first."""
    number = next(number for number in count(1) if not is_known(folder_key(name, number + 1)))
    return folder_key(name, number)


def path_of(key: str) -> str:
    return re.sub(r"^folder\d+:", "", key)


def is_folder(key: str) -> bool:
    """Whether it has the shape of a full path, on any system."""
    return re.match(r"/|\\\\|[A-Za-z]:(?:[/\\]|$)", path_of(key)) is not None


def commit_key(root: str, number: int) -> str:
    return root if number == 1 else f"{root}:{number}"


def fingerprint_key(root: str, traits: str) -> str:
    """One copy of a repository on one disk. It is only ever an alias, by which that copy is known after a move."""
    return f"{root}@{sha256(traits.encode()).hexdigest()[:16]}"


def is_fingerprint(key: str) -> bool:
    return key.startswith(BY_COMMIT) and "@" in key


def is_fingerprint_of(key: str, root: str | None) -> bool:
    return key.startswith(f"{root}@")


def root_of(key: str) -> str | None:
    """The first holder's key, for a key by commit."""
    match = re.fullmatch(rf"({BY_COMMIT}[0-9a-f]{{16}})(?::\d+)?", key)
    return match[1] if match else None


def is_remote(key: str) -> bool:
    """Whether it has the shape of one: a host, then a path."""
    return re.match(r"[^/\\:]+/.", key) is not None
