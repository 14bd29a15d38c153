"""Reads a request's arguments, the same way for every door.

A read's project, family and moment are resolved by `Scope`, which `Store.ask` makes. A write goes by the same rules
through the functions here. Commands check their own fields.
"""

from typing import TypeVar

from continuity.analysis.scoring.overlays import Overlay, find_overlay
from continuity.analysis.text.cleaning import clean
from continuity.api.store import Store
from continuity.commands.state import FamilyHead, ProjectHead
from continuity.events.errors import ContinuityError, NotFoundError

MAX_QUERY = 200_000  # characters

_LARGEST = 2**53

Name = TypeVar("Name")


def count_of(name: str, value: int | None, least: int = 1) -> int | None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, int) or value < least):
        raise ContinuityError(f"{name}: expected a whole number of {least} or more, got {value!r:.40}")
    return None if value is None else min(value, _LARGEST)


def query_text(name: str, value: str) -> str:
    if not isinstance(value, str):
        raise ContinuityError(f"{name}: expected text, got {type(value).__name__}")
    if len(value) > MAX_QUERY:
        raise ContinuityError(f"{name}: {len(value):,} characters is over the limit of {MAX_QUERY:,}; shorten it")
    return clean(value)


def overlay_named(name: str) -> Overlay:
    try:
        return find_overlay(str(name))
    except ValueError as error:
        raise ContinuityError(str(error)) from None


def require_project(store: Store, name: str, *, any_case: bool = False) -> str:
    """The key of the project with that key or short name."""
    key, known = store.ask(
        lambda scope: (scope.names.project_named(clean(str(name)), any_case=any_case), scope.names.projects)
    )
    if key in known:
        return key
    raise NotFoundError(f"there is no project {name!r}; `continuity status --project '*'` lists them")


def require_family(store: Store, name: str) -> str:
    """The key of the family with that key or runtime session id."""
    if key := store.ask(lambda scope: scope.names.family_named(name)):
        return key
    remedy = store.ask(lambda scope: scope.names.remedy_for_prefix(clean(name))) or "`continuity segments` lists them"
    raise NotFoundError(f"there is no family {name!r}; {remedy}")


def project_to_write(store: Store, name: Name, *, any_case: bool = False) -> Name | str:
    """A short name becomes its project's key. Any other name is a key already, or starts a new project."""
    if not isinstance(name, str) or store.state().get(ProjectHead, clean(name)):
        return name
    return store.ask(lambda scope: scope.names.project_named(clean(name), any_case=any_case))


def family_to_write(store: Store, name: str | None) -> str | None:
    """A runtime session id becomes its family's key. Any other name is a key already, or starts a new family."""
    if not isinstance(name, str) or store.state().get(FamilyHead, clean(name)):
        return name
    return store.ask(lambda scope: scope.names.family_named(name)) or name
