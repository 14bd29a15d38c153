"""Reads the path that `why` is asked about, as far as this machine's disk bears on it."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.api.request import count_of, query_text
from continuity.api.store import Store, Within
from continuity.commands.projects.git import repository_root
from continuity.events.errors import ContinuityError
from continuity.sources.projects import Projects

if TYPE_CHECKING:
    from continuity.queries.files.why import Why

_LONGEST_PATH = 4096


def why(store: Store, path: str, budget: int | None, within: Within) -> "Why":
    from continuity.queries.files import why as query
    from continuity.queries.files.changes import File
    from continuity.queries.files.paths import joined

    budget = count_of("budget", budget)
    given = query_text("path", os.fspath(path) if isinstance(path, os.PathLike) else path).strip()
    if not given or len(given) > _LONGEST_PATH:
        raise ContinuityError(f"path: expected a file's path of 1 to {_LONGEST_PATH:,} characters")
    given = re.sub(r"(?<=\w)(?::\d+){1,2}$", "", given)  # a line and a column, as tools print them
    whole = joined(os.path.expanduser(given), str(Path.cwd()))  # noqa: PTH111 - pathlib's raises for an unknown user
    in_repository = None
    if Path(whole).is_absolute():
        folder = Path(os.path.realpath(Path(whole).parent))
        if top := repository_root(folder):
            relative = (folder / Path(whole).name).relative_to(top).as_posix()
            in_repository = File(Projects().of(str(top), store.state()).key, relative)
    asked = query.PathAsked(given, whole, os.path.lexists(whole), in_repository)
    return store.ask(lambda scope: query.why(scope, asked, budget), *within)
