"""Marking a turn, a handoff, a section or one decision as replaced."""

from continuity.commands.command import Command, Context, Decision
from continuity.events.envelope import Draft
from continuity.events.errors import ContinuityError
from continuity.events.types import ContentSuperseded


class Supersede(Command):
    target: str  # an event's id; a section's ends in "." and its ordinal
    span: tuple[int, int] | None = None
    by: str | None = None

    def decide(self, context: Context) -> Decision:
        if self.by == self.target and self.span is None:
            raise ContinuityError("nothing can replace itself; give the mark of the newer text, or none")
        old = context.state.event(self.target.partition(".")[0])
        if old is None:
            raise ContinuityError("what was to be superseded is not in the log; take a mark from a restore or a recall")
        superseded = ContentSuperseded(target=self.target, span=self.span, by=self.by)
        source_key = f"supersession:{self.target}:{self.span}:{self.by}"
        yield Draft(superseded, source_key, context.now, old.project, old.family, old.segment)
