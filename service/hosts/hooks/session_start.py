"""A session starts: catch up the transcripts, and give back what this session needs."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from continuity.analysis.text.tokens import clip, count_tokens
from continuity.capture.fault_log import Faults, describe
from continuity.capture.spool import DEFERRED, Note, Spool
from continuity.commands.projects.git import branch_of
from continuity.hosts.hooks.changed_rules import changed_rules
from continuity.hosts.hooks.deadline import TooSlowError, with_access
from continuity.hosts.hooks.ground import ground_moved
from continuity.hosts.hooks.locate_session import predecessor, whereabouts
from continuity.hosts.hooks.told import RULES_CHANGED, answer_key, last_told_rules, missing_restore, occasion_of
from continuity.queries.restore.standing_rules import START_BUDGET, rules_parts, told_alone
from continuity.queries.wording import wrapped
from continuity.settings import Settings
from continuity.sources.hosts.profile import profile_of
from continuity.sources.projects import Projects

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

_CATCH_UP_SECONDS, _GIT_SECONDS = 1.0, 1.0
_NEW_START_TOKENS, _WORKING_STATE_TOKENS = START_BUDGET, 1_500
_REPLAYED = ("resume", "fork")  # the host sends the conversation again, with the restores in it
_COMPACTED = ("compact", DEFERRED)

_AFTER_CLEAR = "Work from before this /clear is on record; recall_past_conversation or `continuity recall` finds it."
_LAGGING = "The newest turns are still being recorded, so the record may end early; warm_restore gives it afresh."


class Briefing(NamedTuple):
    text: str
    basis: str
    marks: tuple[str, ...] = ()
    confidence: str | None = None


class Start(NamedTuple):
    context: str = ""  # for the agent
    warning: str | None = None  # for the user
    work_left: bool = True  # for the worker


def start_session(home: str, note: Note) -> Start:
    spool = Spool(home)
    try:
        if note.follows_clear:
            note.continues = predecessor(spool, note)
        spool.add(note)
        spool.take_deferred(note.session)  # this start makes up for it
        if note.cause == "compact" and note.transcript and profile_of(note.host).may_hide_rewind(Path(note.transcript)):
            spool.defer(note)
            return Start()
    except OSError as error:
        Faults(home).log("hook", error)
        return _warning(error)._replace(work_left=False)
    try:
        projects = Projects(excluded=Settings.load(Path(home), {}).excluded_projects)
        if projects.excludes(note.directory):
            return Start()
        text, work_left = with_access(home, lambda access: _catch_up_and_brief(access, projects, note))
    except Exception as error:
        return _report(home, note, error)
    Faults(home).writes_work()
    return Start(text, work_left=work_left)


def _catch_up_and_brief(access: "DoorAccess", projects: Projects, note: Note) -> tuple[str, bool]:
    log = access.log
    before = log.tip()
    intake = access.intake(projects, _CATCH_UP_SECONDS)
    own_finished = intake.take(note.session)
    finished = own_finished and intake.take_all()
    work_left = not finished or log.tip() != before

    key = answer_key(log, note)
    cause = missing_restore(access, note) if note.cause in _REPLAYED else note.cause or "startup"
    if key is None:
        return "", work_left
    project, family = whereabouts(access, projects, note)
    if cause is None:
        briefing = _changes_to_rules(access, note, project)
    else:
        briefing = _brief(access, note, project, family if cause in _COMPACTED else None)
    lags = not (own_finished if family else finished) and not note.follows_clear and cause is not None
    text = "\n".join(filter(None, (briefing.text, wrapped(_LAGGING) if lags else "")))
    if not text:
        return "", work_left
    is_first = access.record_served(
        occasion_of(note) if cause else RULES_CHANGED,
        briefing.basis,
        briefing.marks,
        count_tokens(text),
        briefing.confidence,
        project=project,
        session_id=note.session,
        key=key,
    )
    return text if is_first else "", work_left


def _brief(access: "DoorAccess", note: Note, project: str, family: str | None) -> Briefing:
    if note.follows_clear:
        bare = Briefing(wrapped(_AFTER_CLEAR).replace("\n", ""), "nothing, after a reset")
        return _rules_alone(access, project, _AFTER_CLEAR) or bare
    if family:
        # The session stands for its family, and tells it from the session that followed its /clear.
        budget = _fitted(_WORKING_STATE_TOKENS, note)
        if note.cause == "compact" and profile_of(note.host).restores_before_compacting:
            restore = access.restore_while_compacting(project, note.session, budget)
        else:
            restore = access.memory.restore(project=project, family=note.session, after="compaction", budget=budget)
    elif note.cause in _COMPACTED:  # in the middle of a task, another tab's work would pass for this one's
        return _rules_alone(access, project) or Briefing("", "nothing, with no turn of this session on record")
    else:
        ground = partial(ground_moved, note.directory, seconds=_GIT_SECONDS)
        restore = access.restore_at_start(project, branch_of(note.directory), _fitted(_NEW_START_TOKENS, note), ground)
    return Briefing(restore.text if restore.marks else "", restore.basis, tuple(restore.marks), restore.confidence)


def _rules_alone(access: "DoorAccess", project: str, *after: str) -> Briefing | None:
    lines, marks = access.ask(lambda scope: told_alone(rules_parts(scope, START_BUDGET)), project=project)
    return Briefing(wrapped(*lines, *after), "the standing rules", marks) if lines else None


def _changes_to_rules(access: "DoorAccess", note: Note, project: str) -> Briefing:
    since = last_told_rules(access, note, project)
    lines, marks = access.ask(lambda scope: changed_rules(scope, since), project=project)
    return Briefing(wrapped(*lines) if lines else "", "the rules that changed", marks)


def _fitted(budget: int, note: Note) -> int:
    """A restore and the notice of a lag must together stay within what the host passes on."""
    return min(budget, profile_of(note.host).context_tokens - count_tokens(f"\n{wrapped(_LAGGING)}"))


def _report(home: str, note: Note, error: Exception) -> Start:
    """A passing fault is only logged. Once it holds up turns, the user must hear of it."""
    spool, faults = Spool(home), Faults(home)
    known_cause = faults.why_writes_fail()
    if isinstance(error, TooSlowError):
        faults.log("session start", error)
        held_up = spool.is_overdue()
    else:
        faults.writes_fail("session start", error)
        held_up = any(other.at < note.at for other in spool.waiting().values())
    return _warning(error) if known_cause or held_up else Start()


def _warning(error: Exception) -> Start:
    reason = clip(describe(error).partition("; ")[0], 60)
    line = f"Continuity is not recording, and has restored nothing: {reason}. `continuity doctor` gives the remedy."
    return Start(wrapped(line).replace("\n", ""), warning=line)
