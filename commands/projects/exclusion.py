"""Keeps a command from recording anything in an excluded project."""

from collections.abc import Callable

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.state import ProjectHead
from continuity.events.envelope import Draft
from continuity.events.errors import ContinuityError


class ExcludedError(ContinuityError):
    def __init__(self) -> None:
        super().__init__("this project or folder is in the setting excluded_projects, so nothing is recorded")


class UnlessExcluded(Command):
    """It goes by the project that each event would get, so it does not matter how the caller led to that."""

    command: Command
    excludes: Callable[[tuple[str, ...]], bool]  # given all of a project's keys

    def decide(self, context: DecisionContext) -> Decision:
        for step in self.command.decide(context):
            yield step  # first, so that an alias counts among the keys
            if isinstance(step, Draft) and step.project:
                head = context.state.get(ProjectHead, step.project) or ProjectHead()
                if self.excludes((step.project, *head.formers)):
                    raise ExcludedError
