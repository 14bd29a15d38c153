"""Joins two projects that a caller names."""

import os
from pathlib import Path

from continuity.analysis.text.cleaning import clean
from continuity.api.directories import project_at
from continuity.api.request import query_text, require_project
from continuity.api.store import Store
from continuity.commands.projects.aliases import MergeProjects
from continuity.commands.projects.git import checkout_at
from continuity.commands.projects.project import Project
from continuity.events.errors import ContinuityError, NotFoundError
from continuity.events.project_keys import is_folder, path_of
from continuity.events.types import Model
from continuity.queries.directories import beginnings


class MergedProjects(Model):
    project: str  # the key of the joined project
    position: int
    duplicate: bool  # they were one project already


def merge_projects(store: Store, old: str, new: str, *, typed: bool = False) -> MergedProjects:
    """With `typed`, the names are a person's at a terminal: they may be in any letter case, or be folders."""
    if query_text("old", old) == query_text("new", new):
        raise ContinuityError(f"{old!r} is given twice; name two projects")
    source, target = (
        _typed(store, name) if typed else Project.of(key=require_project(store, name)) for name in (old, new)
    )
    keys, joined, known = store.ask(
        lambda scope: (
            scope.names.project_keys(scope.names.project_named(source.key)),
            scope.names.project(target.key),
            scope.names.projects,
        )
    )
    if keys[0] not in known:
        raise NotFoundError(f"nothing is recorded for {old!r}; `continuity status --project '*'` lists the projects")
    if keys[0] == joined:
        return MergedProjects(project=joined, position=store.log.tip().position, duplicate=True)
    gone = [key for key in keys if is_folder(key) and not os.path.exists(path_of(key))]  # noqa: PTH110
    [outcome] = store.record([MergeProjects.of(keys=keys, gone=gone, into=target)])
    return MergedProjects(
        project=store.ask(lambda scope: scope.names.project(target.key)),
        position=outcome.envelope.position if outcome.envelope else store.log.tip().position,
        duplicate=outcome.duplicate,
    )


def _typed(store: Store, name: str) -> Project:
    """A key or a short name, else a folder, which need not exist any more."""
    path = os.path.realpath(os.path.expanduser(clean(name)))  # noqa: PTH111 - pathlib's raises for an unknown user
    exists = bool(name.strip()) and os.path.isdir(path)  # noqa: PTH112 - pathlib's raises for a name that is too long
    # The top of a checkout means what is there now, which the log may not have seen yet.
    is_top = exists and checkout_at(path).folder == path
    if not (is_top and Path(name).is_absolute()):
        for each in (name,) if is_top or not name.strip() else (name, path):
            key = store.ask(lambda scope: scope.names.project_named(clean(each), any_case=True))  # noqa: B023
            if key in store.ask(lambda scope: scope.names.projects):
                return Project.of(key=key)
    if exists:
        return project_at(store, path)
    # A worktree has no key of its own, and nor has a repository's folder in an older store.
    begun = {each.project for each in store.ask(beginnings) if each.directory == path}
    return Project.of(key=begun.pop() if len(begun) == 1 else require_project(store, name))
