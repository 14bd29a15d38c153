"""The ledger: the checks, commits, pushes and releases of some turns, their outcomes, and the files that changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from continuity.analysis.actions.results import Fields
from continuity.analysis.ledger.edits import Edit
from continuity.analysis.ledger.findings import Finding
from continuity.analysis.ledger.paths import is_within, joined
from continuity.analysis.ledger.reading import main_command, read_command
from continuity.analysis.text.cleaning import one_line
from continuity.projections.derived import standing
from continuity.projections.derived.actions import action_fields
from continuity.projections.derived.lines import Line
from continuity.projections.derived.places import Places
from continuity.projections.derived.runs import Run, Runs
from continuity.projections.derived.standing import Fact
from continuity.projections.tables.turns import NEWEST_FIRST, NOT_ABANDONED, Turn, turns_where
from continuity.projections.view import END_OF_TIME, View

# `turn_path` has a gap before so many turns, across which no run could be called the last.
_MOST_TURNS = 600


class Entry(NamedTuple):
    kind: str  # check, ci, commit, reset, push, tag, merge, pull request, release, command or background
    turn: Turn  # in which it was started
    failed: bool | None  # None where the outcome is unknown
    commit: str | None
    line: Line


class PlanItem(NamedTuple):
    text: str
    status: str


@dataclass
class Ledger:
    entries: list[Entry] = field(default_factory=list)
    standing: list[Entry] = field(default_factory=list)  # those that still say where things stand
    background: list[Entry] = field(default_factory=list)  # started, no end seen
    failures: list[Entry] = field(default_factory=list)  # other commands, failed or refused and not made good
    edits: list[tuple[Turn, str]] = field(default_factory=list)
    files: dict[str, Turn] = field(default_factory=dict)  # oldest last edit first
    uncommitted: list[str] = field(default_factory=list)  # edited after the last commit seen
    plan: list[PlanItem] = field(default_factory=list)
    planned_in: Turn | None = None


class _Change(NamedTuple):
    order: int
    turn: Turn
    path: str
    is_sure: bool


def ledger_of(view: View, turns: Sequence[Turn], directory: str | None) -> Ledger:
    """`turns` are the main thread's, in order. Their subagents' calls are found here."""
    ledger, turns = Ledger(), turns[-_MOST_TURNS:]
    places = Places(view, turns, directory)
    facts: list[Fact] = []
    changes: list[_Change] = []
    for turn, done in _doings(_with_subagents(view, turns), places, ledger):
        for told in _read(done) if isinstance(done, Run) else [done]:
            order = len(facts) + len(changes)
            if isinstance(told, Edit):
                changes += [] if places.is_scratch(told.path) else [_Change(order, turn, *told)]
            elif isinstance(done, Run):
                facts.append(_on_its_branch(Fact(order, done, told, places.tree_of(told.folder)), facts))

    work = [fact for fact in facts if fact.finding.kind not in ("command", "background")]
    entries = {fact.order: _entry(fact, places, _sequel(fact, work, changes, places)) for fact in work}
    ledger.entries = list(entries.values())
    ledger.standing = [
        entries[fact.order] for fact in standing.still_standing(work) if not places.is_scratch(fact.tree)
    ]
    ledger.background = [_entry(fact, places) for fact in standing.still_running(facts)]
    ledger.failures = [_entry(fact, places) for fact in standing.not_made_good(facts)]
    _list_files(ledger, changes, standing.kept_commits(work), {fact.tree for fact in work}, places)
    return ledger


def _with_subagents(view: View, turns: Sequence[Turn]) -> list[Turn]:
    if not turns:
        return []
    # What a fork's parent did after the fork is not this work.
    ends = {turn.session: turn.time for turn in turns} | {turns[-1].session: END_OF_TIME}
    theirs = turns_where(
        view,
        f"""segment IN (SELECT value FROM json_each(:segment)) AND +project IN (SELECT value FROM json_each(:project))
            AND time >= :since AND agent IS NOT NULL AND role IN ('assistant', 'system') AND {NOT_ABANDONED}""",
        NEWEST_FIRST,
        _MOST_TURNS,
        segment=orjson.dumps(list({turn.segment for turn in turns})).decode(),
        project=orjson.dumps(list({turn.project for turn in turns})).decode(),
        since=turns[0].time,
    )
    theirs = [turn for turn in theirs if turn.time <= ends.get(turn.session, -1)]
    return sorted([*turns, *theirs], key=lambda turn: (turn.time, turn.origin)) if theirs else list(turns)


def _doings(turns: Sequence[Turn], places: Places, ledger: Ledger) -> list[tuple[Turn, Run | Edit]]:
    """Each command where it was started, and each edit by a tool. The plan goes straight into the ledger."""
    doings: list[tuple[Turn, Run | Edit]] = []
    runs = Runs()
    plan: dict[str, PlanItem] = {}
    for turn in turns:
        for action in action_fields(turn):
            folder = places.folder_of(turn)
            for step in action.get("folders", ()):
                folder = joined(folder, step)
            is_sure = action.get("failed") is not None or not action.get("command")
            doings += [(turn, Edit(joined(folder, path), is_sure)) for path in action.get("files") or ()]
            if action.get("command"):
                doings += [(turn, run)] if (run := runs.see_command(turn, action, folder)) else []
            elif action.get("job"):
                runs.see_poll(turn, action)
            elif turn.agent is None and _change_plan(plan, action):
                ledger.planned_in = turn
    ledger.plan = list(plan.values())
    return doings


def _change_plan(plan: dict[str, PlanItem], action: Fields) -> bool:
    if action.get("plan") is not None:
        plan.clear()
    changed = False
    for step in filter(None, (*(action.get("plan") or ()), action.get("step"))):
        key = step.get("id") or str(len(plan) + 1)
        if text := step.get("text") or (key in plan and plan[key].text):
            plan[key], changed = PlanItem(text, step.get("status", "pending")), True
            if plan[key].status == "deleted":
                del plan[key]
    return changed


def _read(run: Run) -> Iterator[Finding | Edit]:
    if not run.refused:
        yield from read_command(run.command, run.folder, run.ending)
    if (run.refused or run.running) and (main := main_command(run.command, run.folder)):
        verb = "were" if "`, `" in main.words else "was"
        refusal = main._replace(failed=True, words=f"{main.words} {verb} refused, and did not run")
        yield refusal if run.refused else main._replace(kind="background")


def _on_its_branch(fact: Fact, before: Sequence[Fact]) -> Fact:
    """A reset is taken to be on the branch of the last commit, and a pull request on that or a later push's."""
    if fact.finding.kind not in ("reset", "pull request"):
        return fact
    kinds = ("commit",) if fact.finding.kind == "reset" else ("commit", "push")
    earlier = (each for each in reversed(before) if each.finding.kind in kinds and each.finding.failed is False)
    named = (each.finding.branches for each in earlier if fact.continues(each))
    return fact._replace(finding=fact.finding._replace(branches=next(named, frozenset())))


def _entry(fact: Fact, places: Places, sequel: str = "") -> Entry:
    finding, run = fact.finding, fact.run
    is_in_any_folder = finding.kind not in ("check", "command", "background", "release")
    where = one_line(places.name(fact.tree if is_in_any_folder else finding.folder))
    setting = ", ".join(filter(None, (where and f"in {where}", run.turn.agent and "by a subagent")))
    marks = tuple(dict.fromkeys(turn.mark for turn in (run.turn, run.ended_in) if turn))
    words = f"{finding.words}{f' ({setting})' if setting else ''}{f'; {sequel}' if sequel else ''}"
    if finding.failed and "passed" in words.partition("failed")[0]:  # in a test's name, where it could be misread
        words = f"A command failed: {words}"
    return Entry(finding.kind, run.turn, finding.failed, finding.commit, Line(words, marks))


def _sequel(fact: Fact, work: Sequence[Fact], changes: Sequence[_Change], places: Places) -> str:
    """What was seen to follow. That nothing did is never said, since any program may write a file."""
    kind = fact.finding.kind
    later = [each for each in work if each.order > fact.order and each.finding.failed is False and each.continues(fact)]
    history = [each.finding for each in later if each.finding.kind in ("commit", "reset")]
    if kind == "commit" and history and fact.finding.failed is False:
        return "a reset followed" if history[0].kind == "reset" else "an amend followed" if history[0].undoes else ""
    if kind != "check" and any(each.kind == "commit" for each in history):
        return "commits followed"
    edits = [
        change.is_sure
        for change in changes
        if change.order > fact.order
        and is_within(change.path, fact.tree)
        and (fact.tree != places.root or places.tree_of(change.path) == fact.tree)
    ]
    if kind == "ci":  # which is of what was pushed, perhaps to another repository
        return ""
    return "edits followed" if any(edits) else "edits may have followed" if edits and kind == "check" else ""


def _list_files(
    ledger: Ledger, changes: Sequence[_Change], commits: Sequence[Fact], trees: set[str], places: Places
) -> None:
    """Outside the root, a file counts only in a folder where checks or git were run, such as a second worktree."""
    beside = sorted((tree for tree in trees if not is_within(places.root, tree)), key=len, reverse=True)
    committed_at = {fact.tree: fact.order for fact in commits}
    is_new: dict[str, bool] = {}
    for order, turn, path, is_sure in changes:
        if not is_sure or "/.git/" in path:
            continue
        inside = places.tree_of(path) if is_within(path, places.root) else None
        if (tree := next((each for each in beside if is_within(path, each)), inside)) is not None:
            name = one_line(places.name(path))
            ledger.edits.append((turn, name))
            ledger.files.pop(name, None)
            ledger.files[name], is_new[name] = turn, order > committed_at.get(tree, -1)
    ledger.uncommitted = [name for name in ledger.files if is_new[name]]
