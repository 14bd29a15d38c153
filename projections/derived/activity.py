"""Goes through turns and collects what happened: prompts and replies, commands, edits, commits and the plan."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from continuity.analysis import tool_calls
from continuity.analysis.speech_acts import accepts, is_correction, is_housekeeping, is_nudge
from continuity.analysis.tool_calls import PlanItem
from continuity.events.types import ToolCall
from continuity.projections.tables.turns import Turn


@dataclass
class Exchange:
    """One prompt, and what the agent said until the next."""

    prompt: Turn | None  # None for what an agent said before any prompt
    accepts: Turn | None = None  # the reply that the prompt is a short assent to
    corrects: bool = False
    replies: list[Turn] = field(default_factory=list)
    is_answered: bool = False  # in words or by a tool call

    @property
    def is_request(self) -> bool:
        """A command asks for work only if the agent took it up. The host carries out the others by itself."""
        prompt = self.prompt
        if prompt and prompt.kind == "command":
            return self.is_answered and not is_housekeeping(prompt.content)
        return bool(prompt and prompt.kind == "message" and not self.accepts and not is_nudge(prompt.content))


class Run(NamedTuple):
    turn: Turn
    command: str
    output: str | None  # None where no result was seen
    failed: bool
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
    background: dict[str, Run] = field(default_factory=dict)  # started, with no end seen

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
    for tool in turn.tools:
        if not tool.rejected:
            _see_tool(activity, turn, tool)


def _see_tool(activity: Activity, turn: Turn, tool: ToolCall) -> None:
    output = tool.output or ""
    if not tool.error:
        activity.edits |= dict.fromkeys(tool_calls.changed_files(tool.name, tool.input), turn)
        if (plan := tool_calls.updated_plan(activity.plan, tool.name, tool.input, output)) is not None:
            activity.plan, activity.planned_in = plan, turn
    activity.background.pop(tool_calls.stopped_job(tool.name, tool.input) or "", None)
    if not (command := tool_calls.shell_command(tool.name, tool.input)):
        return
    checker = tool_calls.checker_in(command)
    run = Run(turn, command, tool.output, tool.error or bool(checker and tool_calls.check_failed(output)), checker)
    if tool_calls.runs_in_background(tool.input) and not tool.error:
        activity.background[tool_calls.background_job(output) or command] = run
        return
    activity.runs.append(run)
    if commit := tool_calls.commit_made(command, output):
        activity.commits.append(Commit(turn, *commit))
