"""A project as a command names it, and the aliases that join its former keys to its present one."""

from collections.abc import Generator
from functools import partial
from typing import Any, Literal

from pydantic import model_validator

from continuity.commands.command import Input
from continuity.commands.fields import Key
from continuity.commands.projects.merged import alias_draft, merge_of
from continuity.commands.state import ProjectHead, State
from continuity.events.envelope import Draft
from continuity.events.project_keys import BY_COMMIT, is_fingerprint, latest_holder
from continuity.events.types import ProjectAliased

DEFAULT_PROJECT = "default"


class Project(Input):
    key: Key
    formers: tuple[Key, ...] = ()  # what it was called before it had its present remote or a commit
    folder: Key | None = None  # the key of its folder, which is joined to it even if nothing was recorded under that
    told_by: Literal["key", "name", "directory"] = "key"  # a stored key, a caller's name, or a look at a directory

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"key": value, "told_by": "name"} if isinstance(value, str | int) else value


def key_meant(state: State, project: Project) -> str:
    """Before any alias is followed."""
    return latest_holder(project.key, partial(state.get, ProjectHead)) if project.told_by == "name" else project.key


def enter_project(state: State, project: Project, at: int) -> Generator[Draft, None, str]:
    """The key to record under, after joining to it any former key that the log knows."""
    key = state.project_key(key_meant(state, project))
    for former in filter(None, (*project.formers, project.folder)):
        head = state.get(ProjectHead, former)
        # A commit's hash is no name for a project, so its folder is noted even if nothing was recorded under that.
        is_noted = former == project.folder or is_fingerprint(former) or key.startswith(BY_COMMIT)
        is_wanted = not head.alias_of if head else is_noted
        if is_wanted and former != key:
            yield alias_draft(ProjectAliased(former=former), key, at)
    # A checkout that was merged into another project stays there under its new key.
    for former in project.formers:
        if merge_of(state, former) and (joined := state.project_key(former)) != key:
            yield alias_draft(ProjectAliased(former=key, by_hand=True), joined, at)
            key = joined
    return key
