"""A subagent starts. It sees nothing of its parent's restore, so it is given the standing rules."""

from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.analysis.text.tokens import count_tokens
from continuity.capture.spool import Note
from continuity.hosts.hooks.deadline import with_access
from continuity.hosts.hooks.locate_session import whereabouts
from continuity.queries.restore.standing_rules import START_BUDGET, rules_parts, told_alone
from continuity.queries.wording import wrapped
from continuity.settings import Settings
from continuity.sources.projects import Projects

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess


def subagent_context(home: str, note: Note, agent: object) -> str:
    projects = Projects(excluded=Settings.load(Path(home), {}).excluded_projects)
    if projects.excludes(note.directory):
        return ""
    return with_access(home, lambda access: _context(access, projects, note, agent))


def _context(access: "DoorAccess", projects: Projects, note: Note, agent: object) -> str:
    project = whereabouts(access, projects, note).project
    lines, marks = access.ask(lambda scope: told_alone(rules_parts(scope, START_BUDGET)), project=project)
    if not lines:
        return ""
    text = wrapped(*lines)
    # One answer for each subagent, however many start at once and however often the hook is registered.
    key = sha256(ascii((note.session, note.event, agent, marks)).encode()).hexdigest()[:32] if agent else None
    is_first = access.record_served(
        note.event, "the standing rules", marks, count_tokens(text), project=project, session_id=note.session, key=key
    )
    return text if is_first else ""
