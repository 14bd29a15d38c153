"""Recording what an agent was told."""

from pydantic import Field

from continuity.commands.command import Command, Context, Decision
from continuity.commands.fields import Key
from continuity.commands.state import FamilyHead, SessionHead
from continuity.events.envelope import Draft, random_key
from continuity.events.types import RestoreServed


class RecordServed(Command):
    """It opens, splits and freshens nothing: being told something is no activity."""

    served: RestoreServed
    project: Key | None = None
    session_id: Key | None = None
    request_id: Key = Field(default_factory=random_key)

    def decide(self, context: Context) -> Decision:
        state = context.state
        session = state.get(SessionHead, self.session_id)
        family_key = state.family_key(session.family) if session else None
        family = state.get(FamilyHead, family_key)
        yield Draft(
            self.served,
            f"served:{self.request_id}",
            context.now,
            project=state.project_key(self.project) if self.project else None,
            family=family_key,
            segment=family.segment if family else None,
            session=self.session_id,
        )
