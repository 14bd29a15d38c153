"""What followed an error in its conversation: the diagnosis, the edits, and the next runs of the command."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from continuity.analysis.ledger.findings import Finding
from continuity.analysis.ledger.outcomes import Ending
from continuity.analysis.ledger.reading import read_command
from continuity.analysis.text.cleaning import one_line, without_colours
from continuity.analysis.text.english import EXPLAINS, TROUBLE
from continuity.analysis.text.terms import terms
from continuity.analysis.text.tokens import clip
from continuity.events.types import Action
from continuity.projections.derived.actions import action_fields, actions_in
from continuity.projections.derived.runs import Run, Runs
from continuity.projections.tables.turns import IN_ORDER, NEWEST_FIRST, NOT_ABANDONED, Turn, turns_where
from continuity.queries.ranking.exact import spaced
from continuity.queries.ranking.turns import TurnMatch
from continuity.queries.scope import Scope
from continuity.queries.superseded import Supersessions, annotated, whole_label
from continuity.queries.wording import author

_TURNS_READ, _MOST_SAID, _MOST_DEEDS = 60, 12, 8
_MOST_PROMPTS = 3  # by then the person has moved on
_FADE, _NEW_PROMPT, _EXPLAINING = 0.35, 0.5, 1.0  # in log odds
_COMMAND_TOKENS, _LINE_TOKENS = 25, 60
_MOST_OF_THE_QUERY = 0.5


class Failure(NamedTuple):
    text: str  # the command and the line that matched; empty where the turn's own words tell of the error
    sign: str  # as `spaced` gives it
    command: str | None = None


class Step(NamedTuple):
    turn: Turn
    label: str
    text: str
    odds: float  # in log odds, against the error itself
    is_speech: bool = False


def failure_in(scope: Scope, match: TurnMatch, question: str, weights: Mapping[str, float]) -> Failure | None:
    """The error that this turn matched by: word for word, or by most of a question about some trouble."""
    exact = match.exact if match.exact and match.exact.is_error else None
    if not exact and not TROUBLE.search(question):
        return None
    outputs = [(action.output, action) for action in actions_in(match.turn) if action.output]
    outputs += [
        (tool.output, Action(command=None, failed=tool.error)) for tool in match.turn.tools if tool.output is not None
    ]
    for output, action in sorted(outputs, key=lambda each: not each[1].failed):
        if exact and exact.run in spaced(output):
            line = _line_with(exact.run, output)
        elif exact or not action.failed or not (line := _matching_line(output, weights)):
            continue
        command = action.command or _started(scope, match.turn, action.job)
        outcome = "failed" + _status(action) if action.failed else "ran" if command else "a tool printed"
        text = f"({outcome}) {_command(command)}".rstrip() + f"\n> {clip(line, _LINE_TOKENS)}"
        return Failure(text, exact.run if exact else spaced(line), command)
    return Failure("", exact.run) if exact else None


def steps_after(scope: Scope, turn: Turn, failure: Failure) -> list[Step]:
    """They end with the first words after the command has run clean, or when the talk has moved on."""
    steps: list[Step] = []
    runs = _Runs(failure)
    odds, said, prompts = 0.0, 0, 0
    for later in _beside(scope, turn, ">", IN_ORDER):
        is_prompt = later.role == "user" and later.kind != "command"
        if is_prompt and ((prompts := prompts + 1) >= _MOST_PROMPTS or runs.are_clean):
            break
        if later.content.strip() and later.role != "system" and later.kind not in ("command", "notice", "heartbeat"):
            odds -= _NEW_PROMPT * is_prompt
            steps.append(_speech(scope, later, odds + _EXPLAINING * bool(EXPLAINS.search(later.content))))
            odds, said = odds - _FADE, said + 1
            if runs.are_clean or said >= _MOST_SAID:
                break
        for deed in runs.deeds_in(later):
            if runs.are_clean or (len(steps) - said < _MOST_DEEDS and all(deed != step.text for step in steps)):
                steps.append(Step(later, f"[{later.mark}] ", deed, _EXPLAINING if runs.are_clean else odds))
    return steps


class _Runs:
    """Follows the command that failed through later turns. The ledger judges each new try."""

    def __init__(self, failure: Failure) -> None:
        self._failure = failure
        self._tools = {each.tool for each in _findings(failure.command or "", Ending())}
        self._runs = Runs()
        self._unfinished: list[Run] = []
        self.are_clean = False

    def deeds_in(self, turn: Turn) -> Iterator[str]:
        actions = [] if self.are_clean else list(action_fields(turn))
        files = (file for each in actions for file in each.get("files") or ())
        if names := list(dict.fromkeys(re.split(r"[\\/]", file)[-1] for file in files)):
            yield clip(f"(edited) {', '.join(names)}", _COMMAND_TOKENS)
        for action in actions if self._tools else ():
            if action.get("command"):
                self._unfinished += filter(None, [self._runs.see_command(turn, action, "")])
            elif action.get("job"):
                self._runs.see_poll(turn, action)
        for run in [each for each in self._unfinished if not each.running]:
            self._unfinished.remove(run)
            tries = [each for each in _findings(run.command, run.ending) if each.tool in self._tools]
            if tries and not (run.refused or self.are_clean):
                yield self._outcome(run, tries[-1])

    def _outcome(self, run: Run, finding: Finding) -> str:
        if self._failure.sign in spaced(without_colours(run.ending.output)):
            return f"(same error) {_command(run.command)}"
        self.are_clean = finding.failed is False
        if finding.words:
            return finding.words
        return f"({'succeeded' if self.are_clean else 'ran, outcome unknown'}) {_command(run.command)}"


def _findings(command: str, ending: Ending) -> list[Finding]:
    """Of the checks and other commands that a line is run for."""
    findings = [each for each in read_command(command, "", ending) if isinstance(each, Finding)]
    return [each for each in findings if each.kind != "command"] or findings


def _speech(scope: Scope, turn: Turn, odds: float) -> Step:
    superseded = Supersessions.within(scope).of_turn(turn)
    label = one_line(f"[{turn.mark}] {author(turn)} {whole_label(superseded)}") + ": "
    return Step(turn, label, annotated(turn.content, superseded).strip(), odds, is_speech=True)


def _beside(scope: Scope, turn: Turn, side: str, order: str) -> Sequence[Turn]:
    thread = "segment IS :segment AND session = :session AND agent IS :agent"
    condition = f"{thread} AND (time, origin) {side} (:at, :origin) AND {NOT_ABANDONED} AND {scope.where}"
    place = {"segment": turn.segment, "session": turn.session, "agent": turn.agent, "at": turn.time}
    turns = turns_where(scope.view, condition, order, _TURNS_READ, origin=turn.origin, **place, **scope.values)
    return [each for each in turns if each.position not in scope.view.hidden.unranked]


def _started(scope: Scope, turn: Turn, job: str | None) -> str | None:
    """The command of a background job that this turn polled."""
    earlier = [turn, *_beside(scope, turn, "<", NEWEST_FIRST)] if job else []
    return next((act.command for each in earlier for act in actions_in(each) if act.job == job and act.command), None)


def _line_with(run: str, output: str) -> str:
    """The line where those words start, from shortly before them."""
    words = run.split()
    found = re.search(r"[\W_]+".join(map(re.escape, words[:8])), output := without_colours(output), re.IGNORECASE)
    if not found:
        return " ".join(words)
    start = max(output.rfind("\n", 0, found.start()) + 1, found.start() - 2 * _LINE_TOKENS)
    return one_line(output[start : found.end()] + output[found.end() :].partition("\n")[0])


def _matching_line(output: str, weights: Mapping[str, float]) -> str:
    asked = {term: worth for term, worth in weights.items() if not TROUBLE.fullmatch(term)}
    lines = without_colours(output).splitlines()
    worths = [sum(asked.get(term, 0) for term in dict.fromkeys(terms(line))) for line in lines]
    best = max(worths, default=0)
    return one_line(lines[worths.index(best)]) if best and best >= _MOST_OF_THE_QUERY * sum(asked.values()) else ""


def _status(action: Action) -> str:
    return "" if action.exit_status is None else f", exit {action.exit_status}"


def _command(command: str | None) -> str:
    return clip(one_line(command or ""), _COMMAND_TOKENS)
