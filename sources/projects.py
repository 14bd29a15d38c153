"""The project of each directory that an import meets, and whether the user has excluded it."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePath

from continuity.commands.projects import Project, normalise_remote, project_of


class Projects:
    def __init__(self, named: Project | None = None, excluded: Sequence[str] = ()) -> None:
        self.named = named
        self.exclusions = excluded
        self._of = cache(project_of)  # it runs git

    def at(self, directory: str | None) -> Project | None:
        return self.named or (self._of(directory) if directory else None)

    def excludes(self, directory: str | None) -> bool:
        """An entry of the setting is a project's key, its short name, its remote, or a folder that holds it."""
        if not directory or not self.exclusions:
            return False
        project = self._of(directory)
        keys = {project.key, *project.formers}
        names = {name.casefold() for key in keys for name in (key, PurePath(key).name)}
        return any(
            entry.casefold() in names or normalise_remote(entry) in keys or self._holds(entry, directory, project)
            for entry in self.exclusions
        )

    def _holds(self, entry: str, directory: str, project: Project) -> bool:
        folder = Path(os.path.expanduser(entry))  # noqa: PTH111 - pathlib's raises for an unknown user
        if not folder.is_absolute():
            return False
        if self._of(str(folder)).key == project.key and (folder / ".git").exists():
            return True
        return Path(os.path.realpath(directory.replace("\0", ""))).is_relative_to(os.path.realpath(folder))
