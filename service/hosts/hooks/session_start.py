"""A session starts: catch up the transcripts, and give back what this session needs."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from continuity.analysis.text.cleaning import clean
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.capture.fault_log import Faults, describe
from continuity.capture.spool import Note, Spool
from continuity.commands.projects.git import branch_of
from continuity.hosts.hooks.deadline import TooSlowError, with_access
from continuity.hosts.hooks.injection import inject
from continuity.hosts.hooks.locate_session import whereabouts
from continuity.queries.wording import wrapped
from continuity.settings import Settings
from continuity.sources.projects import Projects

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

_CATCH_UP_SECONDS = 1.0
# With the notice of a lag, both stay under 2,000 tokens: Codex cuts at 2,500, and Claude Code at 10,000 characters.
_NEW_START_TOKENS, _WORKING_STATE_TOKENS = 1_000, 1_500

_AFTER_CLEAR = "Work from before this /clear is on record; recall_past_conversation or `continuity recall` finds it."
_LAGGING = "The newest turns are still being recorded, so the record may end early; warm_restore gives it afresh."


class Briefing(NamedTuple):
    text: str
    basis: str
    marks: tuple[str, ...] = ()
    confidence: str | None = None


def start_session(home: str, note: Note) -> bool:
    """True if there is work left for the worker."""
    spool = Spool(home)
    try:
        if note.follows_clear:
            from continuity.hosts.hooks.cleared_session import predecessor

            note.continues = predecessor(spool, note)
        spool.add(note)
    except OSError as error:
        _warn(describe(error))
        raise
    try:
        projects = Projects(excluded=Settings.load(Path(home), {}).excluded_projects)
        if projects.excludes(note.directory):
            return True
        text, work_left = with_access(home, lambda access: _catch_up_and_brief(access, projects, note))
    except Exception as error:
        _report(home, note, error)
        return True
    Faults(home).writes_work()
    if text:
        inject(note.event, text)
    return work_left


def _catch_up_and_brief(access: "DoorAccess", projects: Projects, note: Note) -> tuple[str, bool]:
    log = access.log
    before = log.tip()
    intake = access.intake(projects, _CATCH_UP_SECONDS)
    own_finished = intake.take(note.session)
    finished = own_finished and intake.take_all()
    work_left = not finished or log.tip() != before

    project, family = whereabouts(access, projects, note)
    briefing = _brief(access, note, project, family)
    lags = not (own_finished if family else finished) and not note.follows_clear
    text = "\n".join(filter(None, (briefing.text, wrapped(_LAGGING) if lags else "")))
    if text:
        access.record_served(
            f"SessionStart:{note.cause or 'startup'}",
            briefing.basis,
            briefing.marks,
            count_tokens(text),
            briefing.confidence,
            project=project,
            session_id=note.session,
        )
    return text, work_left


def _brief(access: "DoorAccess", note: Note, project: str, family: str | None) -> Briefing:
    if note.follows_clear:
        return Briefing(wrapped(_AFTER_CLEAR).replace("\n", ""), "nothing, after a reset")
    if family:
        # A session that the log knows stands for its family, and tells it from the session that followed its /clear.
        is_known = access.ask(lambda scope: scope.names.family_named(clean(note.session))) == family
        own = note.session if is_known else family
        restore = access.memory.restore(project=project, family=own, after="compaction", budget=_WORKING_STATE_TOKENS)
    elif note.cause == "compact":  # in the middle of a task, another tab's work would pass for this one's
        return Briefing("", "nothing, with no turn of this session on record")
    else:
        restore = access.memory.restore(project=project, branch=branch_of(note.directory), budget=_NEW_START_TOKENS)
    return Briefing(restore.text if restore.marks else "", restore.basis, tuple(restore.marks), restore.confidence)


def _report(home: str, note: Note, error: Exception) -> None:
    """A passing fault is only logged. Once it holds up turns, the user must hear of it."""
    spool, faults = Spool(home), Faults(home)
    known_cause = faults.why_writes_fail()
    if isinstance(error, TooSlowError):
        faults.log("session start", error)
        held_up = spool.is_overdue()
    else:
        faults.writes_fail("session start", error)
        held_up = any(other.at < note.at for other in spool.waiting().values())
    if known_cause or held_up:
        _warn(describe(error))


def _warn(cause: str) -> None:
    reason = clip(cause.partition("; ")[0], 60)
    line = f"Continuity is not recording, and has restored nothing: {reason}. `continuity doctor` gives the remedy."
    inject("SessionStart", wrapped(line).replace("\n", ""), warning=line)
