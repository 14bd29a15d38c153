"""Facts about earlier events: that an agent was told of them, or that they are superseded."""

from pydantic import Field

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.fields import Key
from continuity.commands.state import FamilyHead, SessionHead
from continuity.events.envelope import Draft, random_key
from continuity.events.errors import ContinuityError
from continuity.events.marks import Reference
from continuity.events.types import ContentSuperseded, RestoreServed


def served_key(request_id: str) -> str:
    return f"served:{request_id}"


class RecordServed(Command):
    """It opens, splits and freshens nothing: being told something is no activity."""

    served: RestoreServed
    project: Key | None = None
    family: Key | None = None  # for a session that has had no turn yet
    session_id: Key | None = None
    request_id: Key = Field(default_factory=random_key)

    def decide(self, context: DecisionContext) -> Decision:
        state = context.state
        session = state.get(SessionHead, self.session_id)
        named = self.family or (session.family if session else None)
        family_key = state.family_key(named) if named else None
        family = state.get(FamilyHead, family_key)
        yield Draft(
            self.served,
            served_key(self.request_id),
            context.now,
            project=state.project_key(self.project) if self.project else None,
            family=family_key,
            segment=family.segment if family else None,
            session=self.session_id,
        )


class Supersede(Command):
    target: str  # an event's id; a section's ends in "." and its ordinal
    span: tuple[int, int] | None = None
    by: str | None = None

    def decide(self, context: DecisionContext) -> Decision:
        if self.by == self.target and self.span is None:
            raise ContinuityError("nothing can replace itself; give the mark of the newer text, or none")
        old = context.state.event(Reference.read(self.target).event)
        if old is None:
            raise ContinuityError("what was to be superseded is not in the log; take a mark from a restore or a recall")
        superseded = ContentSuperseded(target=self.target, span=self.span, by=self.by)
        source_key = f"supersession:{self.target}:{self.span}:{self.by}"
        yield Draft(superseded, source_key, context.now, old.project, old.family, old.segment)
