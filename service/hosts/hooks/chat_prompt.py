"""A prompt in a chat on a channel. Its host keeps a restore for one turn only, so every prompt is given it again."""

from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.analysis.text.tokens import count_tokens
from continuity.api.audience import joined_to
from continuity.capture.spool import Note
from continuity.commands.annotations import served_key
from continuity.events.envelope import event_id
from continuity.events.times import to_datetime
from continuity.hosts.hooks.changed_rules import changed_rules
from continuity.hosts.hooks.deadline import with_access
from continuity.hosts.hooks.session_start import Briefing
from continuity.queries.restore.standing_rules import START_BUDGET, rules_parts, told_alone
from continuity.queries.scope import Scope
from continuity.queries.wording import wrapped
from continuity.settings import Settings
from continuity.sources.hosts.profile import ContextStart, profile_of
from continuity.sources.projects import Projects

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

_CATCH_UP_SECONDS = 1.0
_WORKING_STATE_TOKENS = 1_500
_GOES_ON = ("compact", "expiry")
_AFTER_RESET = "This chat's earlier messages are on record; continuity__recall_past_conversation finds them."


def chat_context(home: str, note: Note, chat: str) -> str:
    projects = Projects(excluded=Settings.load(Path(home), {}).excluded_projects)
    if projects.excludes(note.directory) or not note.transcript:
        return ""
    start = profile_of(note.host).context_start(Path(note.transcript), note.session)
    return with_access(home, lambda access: _context(access, projects, note, chat, start))


def _context(store: "DoorAccess", projects: Projects, note: Note, chat: str, start: ContextStart) -> str:
    key = sha256(ascii((note.session, start)).encode()).hexdigest()[:32]
    is_first = store.log.find(event_id(served_key(key))) is None
    if is_first and start.cause in _GOES_ON:
        store.intake(projects, _CATCH_UP_SECONDS).take(note.session)
    project = store.project_at(note.directory, projects).key
    text, basis, marks, confidence = _brief(store.for_chat(projects, chat, project), project, chat, start)
    if text and is_first:
        facts = f"SessionStart:{start.cause}", basis, marks, count_tokens(text), confidence
        store.record_served(*facts, project=project, session_id=note.session, key=key)
    return text


def _brief(access: "DoorAccess", project: str, chat: str, start: ContextStart) -> Briefing:
    """The work is told as it stood when the context began, since the model has all that came later."""
    restore = None
    if start.at and start.cause in _GOES_ON:
        moment, budget = to_datetime(start.at), _WORKING_STATE_TOKENS
        restore = access.memory.restore(project=project, family=chat, after="compaction", budget=budget, as_of=moment)
    elif start.at and start.cause == "startup" and joined_to(chat, access.settings.joined_chats):
        restore = access.memory.restore(project=project, budget=START_BUDGET, as_of=to_datetime(start.at))
    if restore and restore.marks:
        news = access.ask(lambda scope: _rules_since(scope, start), project=project)
        text = "\n".join((restore.text, wrapped(*news))) if news else restore.text
        return Briefing(text, restore.basis, tuple(restore.marks), restore.confidence)
    lines, marks = access.ask(lambda scope: told_alone(rules_parts(scope.within(project, chat), START_BUDGET)))
    told = [*lines, _AFTER_RESET] if start.cause == "clear" else lines
    return Briefing(wrapped(*told) if told else "", "the standing rules", marks)


def _rules_since(scope: Scope, start: ContextStart) -> list[str]:
    last_told = scope.view.value(
        "SELECT max(position) FROM rules WHERE origin != 'noticed' AND time <= :at", at=start.at
    )
    return changed_rules(scope, last_told or 0)[0]
