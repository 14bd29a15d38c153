"""Goes through turns and collects what happened: prompts and replies, commands, edits, commits and the plan."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from continuity.analysis import tool_calls
from continuity.analysis.speech_acts import accepts, is_correction, is_housekeeping, is_nudge
from continuity.events.types import Action, PlanStep
from continuity.projections.derived.actions import actions_in
from continuity.projections.tables.turns import Turn

_STRAY_COMMAND = re.compile(r"/\w+\s*")  # mistyped, so that the host sent it on as a message


@dataclass(eq=False)
class Exchange:
    """One prompt, and what the agent said until the next."""

    prompt: Turn | None  # None for what an agent said before any prompt
    accepts: Turn | None = None  # the reply that the prompt is a short assent to
    corrects: bool = False
    replies: list[Turn] = field(default_factory=list)
    is_answered: bool = False  # in words or by a tool call
    turns: list[Turn] = field(default_factory=list)  # all of them, from the prompt on

    @property
    def is_request(self) -> bool:
        """A command asks for work only if the agent took it up. The host carries out the others by itself."""
        prompt = self.prompt
        if prompt and prompt.kind == "command":
            return self.is_answered and not is_housekeeping(prompt.content)
        if not prompt or prompt.kind != "message" or self.accepts:
            return False
        return not (is_nudge(prompt.content) or _STRAY_COMMAND.fullmatch(prompt.content))


class PlanItem(NamedTuple):
    text: str
    status: str


class Run(NamedTuple):
    turn: Turn  # in which it was started
    command: str
    output: str | None  # None where no result was seen
    failed: bool | None  # None where nothing tells
    checker: str | None  # the program, if the command is a test, a type check, a lint or a build


class Commit(NamedTuple):
    turn: Turn
    hash: str
    subject: str


@dataclass
class Activity:
    exchanges: list[Exchange] = field(default_factory=list)
    last_turn: Turn | None = None
    plan: dict[str, PlanItem] = field(default_factory=dict)
    planned_in: Turn | None = None
    runs: list[Run] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    edits: dict[str, Turn] = field(default_factory=dict)  # each file, with the turn that changed it last
    background: dict[tuple[str | None, str], Run] = field(default_factory=dict)  # by job and command; no end seen
    polled: dict[str, Run] = field(default_factory=dict)  # by command: ended in a poll, and the host may report it too

    @property
    def has_prompt(self) -> bool:
        return any(exchange.prompt for exchange in self.exchanges)

    @property
    def corrections(self) -> list[Turn]:
        return [exchange.prompt for exchange in self.exchanges if exchange.corrects and exchange.prompt]

    def edited_after(self, turn: Turn) -> list[str]:
        return [path for path, edit in self.edits.items() if (edit.time, edit.origin) > (turn.time, turn.origin)]


def activity_of(turns: Iterable[Turn]) -> Activity:
    activity = Activity()
    for turn in turns:
        if turn.role == "user" and turn.kind != "interruption" and turn.content.strip():
            _hear_prompt(activity, turn)
        elif turn.role == "assistant":
            _hear_reply(activity, turn)
        if activity.exchanges:
            activity.exchanges[-1].turns.append(turn)
        for action in actions_in(turn):
            _see_action(activity, turn, action)
        if turn.kind != "notice":
            activity.last_turn = turn
    return activity


def _hear_prompt(activity: Activity, turn: Turn) -> None:
    previous = activity.last_turn
    replies = activity.exchanges[-1].replies if activity.exchanges else []
    if turn.kind == "message" and replies and accepts(turn.content, replies[-1].content):
        activity.exchanges.append(Exchange(turn, accepts=replies[-1]))
        return
    cut_in = previous is not None and previous.kind == "interruption" and not is_nudge(turn.content)
    corrects = turn.kind in ("rejection", "answer") or (
        turn.kind == "message" and (cut_in or is_correction(turn.content))
    )
    activity.exchanges.append(Exchange(turn, corrects=corrects))


def _hear_reply(activity: Activity, turn: Turn) -> None:
    if activity.exchanges:
        activity.exchanges[-1].is_answered = True
    if turn.content.strip():
        if not activity.exchanges:
            activity.exchanges.append(Exchange(None))
        activity.exchanges[-1].replies.append(turn)


def _see_action(activity: Activity, turn: Turn, action: Action) -> None:
    activity.edits |= dict.fromkeys(action.files, turn)
    if action.plan is not None:
        activity.plan = {}
    for step in filter(None, (*(action.plan or ()), action.step)):
        _see_step(activity, turn, step)
    if action.command:
        _see_command(activity, turn, action.command, action)
    elif action.job:
        _see_poll(activity, action)


def _see_step(activity: Activity, turn: Turn, step: PlanStep) -> None:
    key = step.id or str(len(activity.plan) + 1)
    known = activity.plan.get(key)
    if text := step.text or (known and known.text):
        activity.plan[key], activity.planned_in = PlanItem(text, step.status), turn
        if step.status == "deleted":
            del activity.plan[key]


def _see_command(activity: Activity, turn: Turn, command: str, action: Action) -> None:
    run = Run(turn, command, action.output, None, tool_calls.checker_in(command))
    if action.running:
        activity.background[action.job, command] = run
        return
    if action.job:  # the host reports a process's end, and may know it by another id than the call that started it
        started = [key for key in ((action.job, command), *activity.background) if key[1] == command]
        if key := next(filter(activity.background.__contains__, started), None):
            run = activity.background.pop(key)
        elif polled := activity.polled.pop(command, None):
            activity.runs.remove(run := polled)
    if not action.rejected:
        _end(activity, run, action.output, action.failed)


def _see_poll(activity: Activity, poll: Action) -> None:
    keys = [key for key in activity.background if key[0] == poll.job]
    for key in keys:
        run = activity.background[key]
        output = "\n".join(filter(None, (run.output, poll.output)))
        if poll.running:
            activity.background[key] = run._replace(output=output)
            continue
        del activity.background[key]
        # A job that was stopped has no result, and that of several commands is not any one's.
        if poll.output is not None and len(keys) == 1:
            activity.polled[run.command] = _end(activity, run, output, poll.failed)


def _end(activity: Activity, run: Run, output: str | None, failed: bool | None) -> Run:
    if run.checker and tool_calls.check_failed(output or ""):
        failed = True
    activity.runs.append(run := run._replace(output=output, failed=failed))
    if commit := tool_calls.commit_made(run.command, output or ""):
        activity.commits.append(Commit(run.turn, *commit))
    return run
