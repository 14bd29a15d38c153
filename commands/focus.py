"""Commands that set what a project is about at present, for restores that come with no message."""

from typing import Annotated

from pydantic import Field

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.fields import Key, Label, Time
from continuity.commands.projects.project import DEFAULT_PROJECT, Project, enter_project
from continuity.events.envelope import Draft, random_key
from continuity.events.types import ConceptCounts, ConceptsTouched, EntityActivated, EntityName, Payload


class _Signal(Command):
    project: Project | None = None
    timestamp: Time | None = None
    request_id: Key = Field(default_factory=random_key)

    def _record(self, context: DecisionContext, data: Payload) -> Decision:
        at = context.lifecycle.effective_time(self.timestamp, None, context.now)
        project = yield from enter_project(context.state, self.project or Project(key=DEFAULT_PROJECT), at)
        yield Draft(data, f"{data.type}:{project}\n{self.request_id}", at, project)


class ActivateEntity(_Signal):
    name: Label | None  # None, or blank, clears it

    def decide(self, context: DecisionContext) -> Decision:
        name = (self.name or "").strip()
        return self._record(context, EntityActivated(body=EntityName(name=name) if name else None))


class TouchConcepts(_Signal):
    counts: dict[Label, Annotated[int, Field(ge=0, le=10**9)]]  # their sums must fit SQLite's integers

    def decide(self, context: DecisionContext) -> Decision:
        return self._record(context, ConceptsTouched(body=ConceptCounts(counts=self.counts)))
