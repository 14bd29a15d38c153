"""Finds the stored handoff that a new text repeats, or is the next version of."""

from collections.abc import Callable
from typing import NamedTuple

from continuity.commands.projects.merged import merge_of, parts
from continuity.commands.state import FamilyHead, HandoffHead, State
from continuity.events.envelope import event_id
from continuity.events.project_keys import path_of


class Stored(NamedTuple):
    part: str  # of the project. Later versions stay in it, since another part may use the same id
    handoff_id: str
    latest: HandoffHead


def stored_under(state: State, handoff_id: str, own_part: str, folder: str | None) -> list[Stored]:
    """At most one for each part of the project, the caller's own first. `folder` is the key of the caller's."""
    found = []
    for part, keys in parts(state, state.project_key(own_part)).items():
        ids = dict.fromkeys((handoff_id, _id_before_move(state, handoff_id, part, folder)))
        heads = ((each, state.get(HandoffHead, f"{key}\n{each}")) for each in ids for key in keys)
        found += [Stored(part, each, head) for each, head in heads if head][:1]
    return sorted(found, key=lambda each: each.part != own_part)


def id_in_family(state: State, usual: str, family: str, under: Callable[[str], list[Stored]]) -> str:
    """An id that comes from a number or a text is the first family's to use it. Any other gets one of its own."""
    keys = (family, *(head.formers if (head := state.get(FamilyHead, family)) else ()))
    own = [f"{usual}-{event_id(key)[:8]}" for key in keys]
    if known := next(filter(under, own), None):
        return known
    holders = [saved.family for each in under(usual) if (saved := state.event(each.latest.event))]
    return own[0] if any(holder and state.family_key(holder) != family for holder in holders) else usual


def _id_before_move(state: State, handoff_id: str, part: str, folder: str | None) -> str:
    """Outside a repository a file's id is its full path, which changes when its folder is moved."""
    merge = merge_of(state, part)
    if not (folder and merge and merge.folder_gone):
        return handoff_id
    before, now = (path_of(key).replace("\\", "/") + "/" for key in (part, folder))
    return before + handoff_id.removeprefix(now) if handoff_id.startswith(now) else handoff_id
