"""The project of each directory that is met, and whether the user has excluded it."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from continuity.commands.projects.git import checkout_at, normalise_remote, remotes_of
from continuity.events.path_spellings import is_within
from continuity.events.project_keys import is_folder, path_of

if TYPE_CHECKING:  # the hook before an edit asks about exclusions, and cannot wait for pydantic
    from continuity.commands.projects.project import Project
    from continuity.commands.state import State

_MOST_REPOSITORIES = 100  # that are looked for in an excluded folder, since each runs git


class Projects:
    """An entry of the exclusions is a project's key, its short name, its remote, or a folder that holds it."""

    def __init__(self, named: "Project | None" = None, excluded: Sequence[str] = ()) -> None:
        self.named = named
        self.exclusions = excluded
        self.checkout_at = cache(checkout_at)  # it runs git
        self._remotes_of = cache(remotes_of)

    def at(self, directory: str | None, state: "State") -> "Project | None":
        return self.named or (self.of(directory, state) if directory else None)

    def of(self, directory: str, state: "State") -> "Project":
        from continuity.commands.projects.checkouts import project_of

        return project_of(self.checkout_at(directory), state, self.checkout_at)

    def has_remote(self, directory: str, remote: str) -> bool:
        return self.checkout_at(directory).remote == remote or remote in self._remotes_of(directory)

    def excludes(self, directory: str | None) -> bool:
        if not directory or not self.exclusions:
            return False
        return self._excludes(self.checkout_at(directory).keys, [directory])

    def excludes_keys(self, keys: Collection[str]) -> bool:
        """For a stored project, by all the keys that it has had."""
        if not self.exclusions:
            return False
        names = list(map(path_of, keys))
        return self._excludes({*keys, *names}, [name for name in names if is_folder(name)])

    def holds_any(self, paths: Sequence[str]) -> bool:
        """Whether one of the paths is in an excluded folder."""
        return self._excludes((), paths)

    @cached_property
    def excluded_remotes(self) -> frozenset[str]:
        """Those of the repositories in the top two levels of each excluded folder."""
        found: list[Path] = []
        for folder in filter(None, map(_folder_named, self.exclusions)):
            with suppress(OSError, ValueError):
                found += islice(chain(folder.glob("*/.git"), folder.glob("*/*/.git")), _MOST_REPOSITORIES)
        return frozenset(filter(None, (self.checkout_at(str(each.parent)).remote for each in found)))

    def _excludes(self, keys: Collection[str], directories: Sequence[str]) -> bool:
        names = {name.casefold() for key in keys for name in (key, PurePath(key).name)}
        return any(
            entry.casefold() in names or normalise_remote(entry) in keys or self._holds(entry, keys, directories)
            for entry in self.exclusions
        )

    def _holds(self, entry: str, keys: Collection[str], directories: Sequence[str]) -> bool:
        folder = _folder_named(entry)
        if is_folder(spelt := str(folder or entry)) and any(is_within(each, spelt) for each in directories):
            return True
        if folder is None:
            return False
        if keys and (folder / ".git").exists() and self.checkout_at(str(folder)).keys[0] in keys:
            return True
        real = os.path.realpath(folder)
        local = (each for each in directories if Path(each).is_absolute() or not is_folder(each))
        return any(Path(os.path.realpath(each.replace("\0", ""))).is_relative_to(real) for each in local)


def _folder_named(entry: str) -> Path | None:
    folder = Path(os.path.expanduser(entry))  # noqa: PTH111 - pathlib's raises for an unknown user
    return folder if folder.is_absolute() else None
