"""The project and the family that a hook's session belongs to, as the log knows them."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from continuity.analysis.text.cleaning import clean
from continuity.capture.spool import Note
from continuity.events.envelope import event_id
from continuity.events.log import Log
from continuity.queries.scope import Scope
from continuity.queries.segments import project_of_family
from continuity.sources.parsing.json_lines import parse_line
from continuity.sources.projects import Projects

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

_TAIL_BYTES = 1 << 20


class Whereabouts(NamedTuple):
    project: str
    family: str | None  # None for a new session


def whereabouts(access: "DoorAccess", projects: Projects, note: Note) -> Whereabouts:
    """A session that goes on stays in its project, wherever the agent's `cd` has taken the hook's directory."""
    goes_on = note.event != "SessionStart" or note.cause in ("compact", "resume")
    here = access.project_at(note.directory, projects).key

    def locate(scope: Scope) -> Whereabouts:
        family = (
            (scope.names.family_named(clean(note.session)) or _family_of_copy(access.log, note)) if goes_on else None
        )
        if family and (project := project_of_family(scope, family)):
            return Whereabouts(scope.names.project(project), family)
        return Whereabouts(scope.names.project(here), family)

    return access.ask(locate)


def _family_of_copy(log: Log, note: Note) -> str | None:
    """Claude Code may resume under a new id, in a transcript that only repeats the old one's records so far."""
    if not note.transcript or not (stamp := note.current_stamp()):
        return None
    with suppress(OSError), Path(note.transcript).open("rb") as file:
        file.seek(max(0, stamp[0] - _TAIL_BYTES))
        for line in reversed(file.readlines()):
            with suppress(ValueError):
                if turn := log.find(event_id(clean(f"{note.host}:{parse_line(line).get('uuid')}"))):
                    return turn.family
    return None
