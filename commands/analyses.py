"""Recording what analysis found, how a project describes an overlay, and a compression."""

from itertools import count

from pydantic import field_validator

from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.fields import Key, Text
from continuity.commands.projects.project import DEFAULT_PROJECT, Project, enter_project
from continuity.commands.state import State, TurnHead
from continuity.commands.turns.correct import corrections_of
from continuity.events.envelope import Draft, Envelope, event_id, random_key
from continuity.events.errors import ContinuityError
from continuity.events.types import (
    Compression,
    ContextCompacted,
    HandoffAnalyzed,
    OverlayDescribed,
    OverlayDescription,
    TurnAnalyzed,
)


class RecordAnalysis(Command):
    """Nothing is recorded if the text has changed since it was read, or if someone else got there first."""

    analysis: TurnAnalyzed | HandoffAnalyzed
    vectors: bytes | None
    read_at: int  # the position of the log when the text was read

    def decide(self, context: DecisionContext) -> Decision:
        state = context.state
        subject = state.event(self.analysis.of)
        if subject is None or self._text_has_changed(state, subject):
            return
        for ordinal in count(1):
            source_key = f"analysis:{subject.id}:{ordinal}"
            earlier = state.event(event_id(source_key))
            if earlier is None:
                yield analysis_of(state, subject, self.analysis, source_key, self.vectors)
            if earlier is None or earlier.position > self.read_at:
                return

    def _text_has_changed(self, state: State, subject: Envelope) -> bool:
        turn = state.get(TurnHead, subject.id) or TurnHead()
        extension = state.event(event_id(f"extension:{subject.id}:{turn.revision}")) if turn.revision else None
        grown = state.get(TurnHead, extension.id if extension else None) or TurnHead()
        versions = filter(None, (extension, *corrections_of(state, subject.id)))
        return max(turn.erased_at, grown.erased_at, *(each.position for each in versions)) > self.read_at


def analysis_of(
    state: State, subject: Envelope, analysis: TurnAnalyzed | HandoffAnalyzed, source_key: str, vectors: bytes | None
) -> Draft:
    """An analysis has its subject's time and place."""
    if known := state.other_width(analysis):
        raise ContinuityError(
            f"the model {analysis.embedding_model!r} gave vectors {analysis.width} wide, but those stored under that "
            f"name are {known} wide; give the new model a name of its own"
        )
    place = (subject.project, subject.family, subject.segment, subject.session)
    return Draft(analysis, source_key, subject.occurred_at, *place, vectors)


class DescribeOverlay(Command):
    overlay: Key
    description: Text | None
    project: Project | None = None

    @field_validator("description")
    @classmethod
    def _not_blank(cls, description: str | None) -> str | None:
        if description is not None and not description.strip():
            raise ValueError("it is empty; say what the overlay is about, one facet a line")
        return description and description.strip()

    def decide(self, context: DecisionContext) -> Decision:
        project = yield from enter_project(context.state, self.project or Project(key=DEFAULT_PROJECT), context.now)
        body = OverlayDescription(description=self.description) if self.description else None
        yield Draft(OverlayDescribed(overlay=self.overlay, body=body), f"overlay:{random_key()}", context.now, project)


class RecordCompression(Command):
    compression: Compression
    last_turn: str  # the id of the event of the last turn that it covers

    def decide(self, context: DecisionContext) -> Decision:
        if turn := context.state.event(self.last_turn):
            compacted = ContextCompacted(compression=self.compression)
            at = context.lifecycle.effective_time(None, turn.occurred_at, context.now)
            yield Draft(
                compacted, f"compaction:{random_key()}", at, turn.project, turn.family, turn.segment, turn.session
            )
