"""Paths as a transcript spells them. They may be of another machine, so nothing here looks at a disk."""

import posixpath

from continuity.analysis.text.patterns import lazy_pattern

_ABSOLUTE = lazy_pattern(r"[/~$]|[A-Za-z]:/")
_HOME = lazy_pattern(r"/(?:home|Users)/[^/]+|/root\b|[A-Za-z]:/Users/[^/]+")
_SCRATCH = lazy_pattern(
    r"(?:/private)?/(?:tmp|var/tmp|var/folders|dev)(?:/|$)|.*/Local/Temp(?:/|$)|\$.{0,12}(?i:te?mp)"
)
_EXPANDED = lazy_pattern(r"[$`*?]|\{.*,")


def joined(folder: str, path: str) -> str:
    """With forward slashes. A path that starts with a variable is taken as absolute."""
    path = path.replace("\\", "/")
    if path.startswith(("~", "$HOME")) and (home := _HOME.match(folder)):
        path = home[0] + path.removeprefix("~").removeprefix("$HOME")
    whole = posixpath.normpath(path if _ABSOLUTE.match(path) else posixpath.join(folder, path))
    return "" if whole == "." else whole


def is_within(path: str, folder: str) -> bool:
    if not folder:
        return not _ABSOLUTE.match(path) and not path.startswith("..")
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def relative(path: str, folder: str) -> str:
    """A path outside the folder stays whole, unless it lies beside it."""
    if is_within(path, folder):
        return path[len(folder) :].lstrip("/")
    parent = posixpath.dirname(folder)
    return f"../{relative(path, parent)}" if parent.strip("/") and is_within(path, parent) else path


def is_scratch(path: str) -> bool:
    return bool(_SCRATCH.match(path))


def is_literal(word: str) -> bool:
    """Whether a shell would leave it as it is."""
    return not _EXPANDED.search(word)
