"""Pins a standing rule to a project, or to all."""

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.fields import RuleWording
from continuity.commands.projects.project import Project, enter_project
from continuity.events.envelope import Draft, random_key
from continuity.events.types import RulePinned, RuleText


class PinRule(Command):
    """Its key is random: a digest of the text would outlive an erasure, and bar pinning a retired rule again."""

    text: RuleWording
    project: Project | None  # None for all
    by_agent: bool = False

    def decide(self, context: DecisionContext) -> Decision:
        project = (yield from enter_project(context.state, self.project, context.now)) if self.project else None
        pinned = RulePinned(by_agent=self.by_agent, body=RuleText(text=self.text))
        yield Draft(pinned, f"rule:{random_key()}", context.now, project)
