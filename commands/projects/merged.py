"""The parts of a project that was merged by hand.

Each part is one of the projects as it was before. Its checkouts and its handoffs' ids are still told apart from the
other parts', so the rules for those follow aliases only as far as a merge.
"""

from typing import NamedTuple

from continuity.commands.state import ProjectHead, State
from continuity.events.envelope import Draft, event_id, payload_of
from continuity.events.project_keys import is_fingerprint, is_folder, path_of
from continuity.events.types import ProjectAliased


class NotedCheckouts(NamedTuple):
    fingerprints: list[str]
    folders: list[str]


def alias_draft(alias: ProjectAliased, project: str, at: int) -> Draft:
    return Draft(alias, _source_key(alias.former), at, project=project)


def merge_of(state: State, key: str) -> ProjectAliased | None:
    """The event by which the key was merged into another project, if it was."""
    head = state.get(ProjectHead, key)
    envelope = state.event(event_id(_source_key(key))) if head and head.alias_of else None
    alias = payload_of(envelope) if envelope else None
    return alias if isinstance(alias, ProjectAliased) and alias.by_hand else None


def noted_at(state: State, key: str) -> int | None:
    """When the key's alias was appended."""
    envelope = state.event(event_id(_source_key(key)))
    return envelope.recorded_at if envelope else None


def part_of(state: State, key: str) -> str:
    """The key that the project would have today, had it never been merged into another."""
    while (head := state.get(ProjectHead, key)) and head.alias_of and not merge_of(state, key):
        key = head.alias_of
    return key


def parts(state: State, project: str) -> dict[str, list[str]]:
    """The keys of each part. The project's own part comes first, and each part's own key."""
    found: dict[str, list[str]] = {}
    for key in (project, *(state.get(ProjectHead, project) or ProjectHead()).formers):
        found.setdefault(part_of(state, key), []).append(key)
    return found


def noted_checkouts(state: State, part: str) -> NotedCheckouts:
    """What the log knows of the checkouts that have recorded in the part."""
    formers = parts(state, state.project_key(part))[part][1:]
    folders = [path_of(former) for former in formers if is_folder(former)]
    return NotedCheckouts(list(filter(is_fingerprint, formers)), folders)


def _source_key(former: str) -> str:
    return f"alias:{former}"
