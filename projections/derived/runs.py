"""Follows each command from the call that started it, through its polls, to its end."""

from dataclasses import dataclass, field

from continuity.analysis.actions.results import Fields
from continuity.analysis.ledger.outcomes import Ending
from continuity.projections.tables.turns import Turn

_KEPT_OUTPUT = 12_000  # characters, of a command that is polled many times


@dataclass(eq=False)
class Run:
    turn: Turn  # in which it was started
    command: str
    folder: str
    job: str | None = None
    ending: Ending = field(default_factory=Ending)
    ended_in: Turn | None = None
    refused: bool = False
    running: bool = False


class Runs:
    def __init__(self) -> None:
        self._running: list[Run] = []
        self._polled: dict[str, Run] = {}  # by command: ended in a poll, and the host may report it too

    def see_command(self, turn: Turn, action: Fields, folder: str) -> Run | None:
        """Return the run if it is a new one."""
        run = Run(turn, action["command"], folder, action.get("job"))
        if action.get("running"):
            run.running, run.ending = True, Ending(action.get("output") or "")
            self._running.append(run)
            self._polled.pop(run.command, None)
            return run
        if run.job:  # the host reports a process's end, and may know it by another id than the call that started it
            same = [each for each in self._running if each.command == run.command]
            started = next((each for each in same if each.job == run.job), same[0] if same else None)
            polled = self._polled.pop(run.command, None)
            if polled and polled.job != run.job and not (polled.job or "").startswith("cell "):
                polled = None
            if earlier := started or polled:
                self._end(earlier, turn, action, action.get("output") or "")
                return None
        self._end(run, turn, action, action.get("output") or "")
        return run

    def see_poll(self, turn: Turn, poll: Fields) -> None:
        runs = [run for run in self._running if run.job == poll["job"] and run.turn.session == turn.session]
        for run in runs:
            output = "\n".join(filter(None, (run.ending.output, poll.get("output"))))[-_KEPT_OUTPUT:]
            if poll.get("running"):
                run.ending = Ending(output, stopped=poll.get("stopped"))
            elif len(runs) > 1:  # the result of several commands is not any one's
                self._end(run, turn, {"rejected": poll.get("rejected")}, "")
            else:
                stopped = (
                    poll.get("stopped") or run.ending.stopped or ("was stopped" if poll.get("output") is None else None)
                )
                self._end(run, turn, poll | {"stopped": stopped}, output)
                self._polled[run.command] = run

    def _end(self, run: Run, turn: Turn, action: Fields, output: str) -> None:
        if run.running:
            self._running.remove(run)
        stopped, status = action.get("stopped"), action.get("exit_status")
        run.ending = Ending(output, None if stopped else action.get("failed"), status, stopped)
        run.refused = bool(action.get("rejected"))
        run.ended_in, run.running = turn, False
