"""A file's path within its project, which is the same from every worktree and machine."""

# The hook before an edit imports this, so it does without pydantic, pathlib and typing.
import posixpath
from collections.abc import Iterable
from unicodedata import normalize

from continuity.analysis.text.patterns import lazy_pattern
from continuity.events.path_spellings import common_spelling, is_within
from continuity.events.project_keys import is_folder, path_of

_NESTED_WORKTREE = lazy_pattern(r"^(?:\.[\w-]+/|\.)worktrees/[^/]+/")

# The directory in which a row `t` of the turns was said. A subagent may have no session of its own on record.
DIRECTORY = """coalesce(
    (SELECT directory FROM sessions WHERE session = t.session AND position <= t.position AND directory IS NOT NULL
        ORDER BY position DESC LIMIT 1),
    (SELECT directory FROM sessions WHERE family = t.family AND position <= t.position AND directory IS NOT NULL
        ORDER BY position DESC LIMIT 1))"""


class Checkouts:
    """The top folders of one project, told from its keys and the directories in which its sessions began."""

    def __init__(self, keys: Iterable[str], directories: Iterable[str]) -> None:
        known = {common_spelling(path_of(each)) for each in (*keys, *directories) if is_folder(each)}
        self._tops = sorted(known - {"/"}, key=len)
        self.ignores_case = any(top[:1] != "/" or top.startswith("//") for top in self._tops)  # one is on Windows

    def relative(self, path: str, directory: str | None = None) -> str:
        """A path outside all of them stays absolute. A relative one starts from the directory, if there is one."""
        path = joined(path, directory)
        top = next((each for each in self._tops if is_within(path, each)), None)
        if top is None:
            return path
        depth = common_spelling(path).count("/") - top.count("/")
        # From the path as it was written, since the common spelling may have lost its capitals.
        return _NESTED_WORKTREE.sub("", "/".join(path.split("/")[-depth:])) if depth else ""


def joined(path: str, directory: str | None = None) -> str:
    """With forward slashes, and without `.` and `..`."""
    if directory and not is_folder(path):
        path = f"{directory.rstrip('/')}/{path}"
    return posixpath.normpath(normalize("NFC", path).replace("\\", "/"))


def ends_with(path: str, end: str) -> bool:
    """In whole names."""
    return f"/{path}".endswith(f"/{end}")
