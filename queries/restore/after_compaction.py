"""The restore after a compaction or a resume: one family's exact words and results, which a summary would lose."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip
from continuity.projections.derived import wording
from continuity.projections.derived.activity import Activity, activity_of
from continuity.projections.derived.handoff import opening_request, setting_of, weightiest
from continuity.projections.derived.lines import Line, join_lines
from continuity.projections.tables.turn_path import turn_path
from continuity.projections.tables.turns import Turn
from continuity.projections.view import VISIBLE
from continuity.queries.restore.cuts import keep_last_items, keep_start
from continuity.queries.restore.layout import Outline, Part
from continuity.queries.restore.recent_work import RecentSegment, RecentWork, recent_work
from continuity.queries.scope import Scope
from continuity.queries.wording import age, author, counted, minute

_SEGMENTS = 3  # idle and daily splits do not end a task
_CORRECTIONS = 15
_CORRECTION_TOKENS = 250
_LAST_TURNS = 3
_LAST_COMMANDS = 3
_OTHER_TABS = 2

_STEP_TOKENS = {"done": 18, "approved": 180}  # an approved plan is all one step
_READING_ORDER = (
    "task",
    "request",
    "corrections",
    "prompts",
    "agreed",
    "plan",
    "files",
    "commands",
    "background",
    "other",
    "turns",
)


def after_compaction(scope: Scope, session: str | None, *, compacting: bool = False) -> Outline:
    everyones = recent_work(scope.within(scope.project))
    family = scope.family or next((segment.family for segment in everyones.leading), None)
    own, is_own = _own_work(scope, everyones, family, session)
    outline = Outline(basis="this family's own latest turns")
    turns, length = (
        turn_path(scope.view, [segment.key for segment in reversed(own)], scope.projects) if own else ([], 0)
    )
    if not (turns := [turn for turn in turns if is_own(turn.session)]):
        outline.opening = "This line of work has no turns since its last reset."
        return outline

    activity = activity_of(turns)
    setting = setting_of(scope.view, turns[-1])
    spoken = _last_words(turns)
    first = opening_request(activity)
    latest = next((each.prompt for each in reversed(activity.exchanges) if each.is_request), None)
    corrections = weightiest([turn for turn in activity.corrections if turn is not latest], _CORRECTIONS)
    edits = activity.edited_after(activity.commits[-1].turn) if activity.commits else list(activity.edits)
    since_commit = f" since commit {activity.commits[-1].hash}" if activity.commits else ""
    others = [segment for segment in everyones.offered if segment.family != family and segment.recency >= turns[0].time]

    by_importance = [
        _said("request", "Latest request", scope, latest if latest is not first else None),
        _said("task", "Task", scope, first),
        _listed(
            "corrections",
            "The user's corrections and answers, word for word",
            (wording.correction(turn, _CORRECTION_TOKENS) for turn in corrections),
            0.3,
        ),
        _listed("plan", "Plan, as last written", _plan(activity), 0.15),
        _listed("turns", "Last turns", (_brief(turn, (first, latest)) for turn in spoken), 0.25),
        _listed("commands", "Last commands", _commands(activity), 0.15),
        _listed(
            "files",
            f"Changed{since_commit}",
            [Line(wording.listed_files(edits, setting.directory))] if edits else [],
            0.1,
        ),
        _listed("agreed", "Agreed", filter(None, map(wording.agreement, activity.exchanges)), 0.15),
        _listed("background", "Started in the background, no end seen", _background(scope, activity), 0.05),
        _listed("other", "Other work, not this tab's", _other_tabs(scope, others), 0.08),
        # No rule recognises every correction, so the room that is left goes to the person's other words.
        _listed(
            "prompts", "The user's other messages", _prompts(activity, [first, latest, *corrections, *spoken]), 0.3
        ),
    ]
    outline.parts = list(filter(None, by_importance))
    outline.confidence = "HIGH"
    outline.opening = f"It is this tab's own work, last active {age(scope, turns[-1].time)}."
    outline.attributes = {"branch": setting.branch, "after": _last_compaction(scope, own, turns, compacting)}
    outline.left_out = [f"most of {counted(length, 'turn')}"] if length > 4 * _LAST_TURNS else []
    return outline


def _own_work(
    scope: Scope, work: RecentWork, family: str | None, session: str | None
) -> tuple[list[RecentSegment], Callable[[str], bool]]:
    """The family's latest segments, and which of their sessions are this tab's.

    A session that /clear ended may be resumed. It then shares the family with its successor, and neither is the other.
    """
    offered, cleared = ([segment for segment in segments if segment.family == family] for segments in work)
    members = f"SELECT session FROM segment_sessions WHERE segment = :segment AND {VISIBLE} ORDER BY position"
    ended = {each for segment in cleared if session for (each,) in scope.view.rows(members, segment=segment.key)}
    own = scope.within(family=family)
    last_reset = (
        f"SELECT segment FROM segments WHERE {own.where} AND reason = 'reset' AND {VISIBLE} ORDER BY position DESC"
    )
    successor = scope.view.value(members, segment=scope.view.value(last_reset, **own.values)) if ended else None
    ended = ended - {successor} if successor else set()
    if session not in ended:
        return offered[:_SEGMENTS], lambda other: other not in ended
    ran_in = [
        segment for segment in (*offered, *cleared) if (session,) in scope.view.rows(members, segment=segment.key)
    ]
    return ran_in[:_SEGMENTS], lambda other: other == session


def _said(slot: str, label: str, scope: Scope, turn: Turn | None) -> Part | None:
    if turn is None:
        return None
    return Part(
        (_READING_ORDER.index(slot),),
        "",
        f"{label}, {minute(scope, turn.time)} [{turn.mark}]: ",
        wording.quoted(turn, 300),
        0.15,
        marks=(turn.mark,),
    )


def _listed(slot: str, label: str, items: Iterable[Line], share: float) -> Part | None:
    told = list(items)
    cut = keep_start if slot == "files" else keep_last_items
    return (
        Part((_READING_ORDER.index(slot),), "", f"{label}:\n", join_lines(told), share, cut, lines=told)
        if told
        else None
    )


def _plan(activity: Activity) -> Iterator[Line]:
    for item in activity.plan.values():
        yield Line(f"- {item.status}: {clip(item.text, _STEP_TOKENS.get(item.status, 40))}")


def _prompts(activity: Activity, told_elsewhere: Sequence[Turn | None]) -> Iterator[Line]:
    for exchange in activity.exchanges:
        if (prompt := exchange.prompt) and exchange.is_request and prompt not in told_elsewhere:
            yield Line(f"- {wording.quoted(prompt, 100)}", (prompt.mark,))


def _last_words(turns: Sequence[Turn]) -> list[Turn]:
    """Of each side, since an agent at work says many things for each that the person says."""
    spoken = [turn for turn in turns if turn.content.strip()]
    last = [[turn for turn in spoken if turn.role == role][-_LAST_TURNS:] for role in ("user", "assistant")]
    return [turn for turn in spoken if turn in last[0] or turn in last[1]]


def _brief(turn: Turn, told_above: Sequence[Turn | None]) -> Line:
    text = "as above" if turn in told_above else wording.quoted(turn, 90)
    return Line(f"- {author(turn)}: {text}", (turn.mark,))


def _commands(activity: Activity) -> Iterator[Line]:
    wanted = [*wording.last_checks(activity), *activity.runs[-_LAST_COMMANDS:]]
    return (wording.outcome(activity, run).after("- ") for run in activity.runs if run in wanted)


def _background(scope: Scope, activity: Activity) -> Iterator[Line]:
    for run in activity.background.values():
        yield Line(f"- `{clip(one_line(run.command), 25)}`, {minute(scope, run.turn.time)}", (run.turn.mark,))


def _other_tabs(scope: Scope, segments: Sequence[RecentSegment]) -> Iterator[Line]:
    """Only the files that they changed: their words are not this tab's business."""
    for segment in islice(segments, _OTHER_TABS):
        turns, _ = turn_path(scope.view, [segment.key], scope.projects)
        if edits := activity_of(turns).edits:
            setting = setting_of(scope.view, turns[-1])
            branch = f", on {one_line(setting.branch)}," if setting.branch else ""
            files = wording.listed_files(list(edits)[-5:], setting.directory)
            yield Line(f"- Another session{branch} changed {files} ({minute(scope, segment.last_at)})")


def _last_compaction(
    scope: Scope, segments: Sequence[RecentSegment], turns: Sequence[Turn], compacting: bool
) -> str | None:
    """The one under way is counted too, unless the log has it: that is, unless it has one after the last reply."""
    sql = f"SELECT position, time FROM compactions WHERE segment = :segment AND {VISIBLE}"
    rows = [row for segment in segments for row in scope.view.rows(sql, segment=segment.key)]
    last_reply = max((turn.origin for turn in turns if turn.role == "assistant"), default=0)
    times = [time for _, time in rows]
    if compacting and all(position < last_reply for position, _ in rows):
        times.append(scope.now)
    return f"compaction {len(times)}, {minute(scope, max(times))}" if times else None
