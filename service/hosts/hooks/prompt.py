"""Earlier turns that bear on a prompt, where the setting `inject_on_prompt` asks for them."""

from pathlib import Path
from typing import TYPE_CHECKING

from continuity.api.request import MAX_QUERY
from continuity.capture.spool import Note
from continuity.events.envelope import decode
from continuity.events.log import Log, Selection
from continuity.events.marks import Mark, reference_to
from continuity.events.types import ContextCompacted, RestoreServed
from continuity.hosts.hooks.deadline import with_access
from continuity.hosts.hooks.locate_session import whereabouts
from continuity.hosts.hooks.told import answer_key
from continuity.settings import Settings
from continuity.sources.hosts.profile import profile_of
from continuity.sources.projects import Projects

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

_TOKENS = 800
_RECENT_INJECTIONS = 20


def prompt_context(home: str, note: Note, prompt: object, chat: str | None = None) -> str:
    settings = Settings.load(Path(home), {})
    projects = Projects(excluded=settings.excluded_projects)
    if not settings.inject_on_prompt or not isinstance(prompt, str) or projects.excludes(note.directory):
        return ""
    return with_access(home, lambda access: _context(access, projects, note, prompt, chat))


def _context(access: "DoorAccess", projects: Projects, note: Note, prompt: str, chat: str | None) -> str:
    log = access.log
    if (key := answer_key(log, note)) is None:
        return ""
    project = whereabouts(access, projects, note).project
    access = access.for_chat(projects, chat, project) if chat else access
    budget = min(_TOKENS, profile_of(note.host).context_tokens)
    context = access.memory.context(prompt[:MAX_QUERY], project, session_id=note.session, budget=budget)
    marks = [turn.mark for turn in context.turns]
    if not marks or {reference_to(log, Mark.read(mark)) for mark in marks} <= _just_given(log, note):
        return ""
    basis = "closeness to the prompt"
    is_first = access.record_served(
        note.event, basis, marks, context.tokens, project=project, session_id=note.session, key=key
    )
    return context.text if is_first else ""


def _just_given(log: Log, note: Note) -> set[str]:
    """What earlier prompts of this session brought up, and no compaction has taken away since."""
    selection = Selection(types=(RestoreServed.type, ContextCompacted.type), session=note.session)
    given: set[str] = set()
    for record in log.read(selection, _RECENT_INJECTIONS, newest_first=True):
        served = decode(record).data
        if not isinstance(served, RestoreServed):
            break
        if served.occasion == note.event:
            given.update(served.shown)
    return given
