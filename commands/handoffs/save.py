"""Saving a handoff: its id, its number, its date and its version."""

from datetime import date, datetime
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator, model_validator

from continuity.analysis.handoffs.parser import parse_handoff
from continuity.analysis.text.cleaning import clean
from continuity.commands.command import Command, Decision, DecisionContext
from continuity.commands.fields import Key, Label, Text, Time
from continuity.commands.handoffs.outlines import outline_after
from continuity.commands.handoffs.versions import Stored, id_in_family, stored_under
from continuity.commands.identity import is_misdated
from continuity.commands.lifecycle import credible
from continuity.commands.projects.git import repository_root
from continuity.commands.projects.merged import part_of
from continuity.commands.projects.project import DEFAULT_PROJECT, Project, enter_project, key_meant
from continuity.commands.state import FamilyHead, ProjectHead
from continuity.events.envelope import Draft, event_id
from continuity.events.times import to_datetime, to_milliseconds
from continuity.events.types import HandoffBody, HandoffSaved, Outline


def handoff_id_of(path: Path) -> str:
    """A file's place in its repository, so that every checkout agrees; outside one, its full path."""
    real = path.resolve()
    root = repository_root(real.parent)
    return (real.relative_to(root) if root else real).as_posix()


class SaveHandoff(Command):
    markdown: Text
    project: Project | None = None
    family: Key | None = None
    handoff_id: Key | None = None
    file_name: Label | None = None  # it may state the number or the date
    timestamp: Time | None = None
    modified_at: Time | None = None  # a file's own time, which yields to a date that the handoff states
    is_live: bool = False  # an agent writes it now, so it was not known before, whatever date it speaks of
    original: HandoffBody | None = None  # in a merge, the other log's copy, whose sections it keeps
    # Never stored. By its digest, a text is known in which an earlier scrubber found nothing.
    unscrubbed: Any = Field(default=None, repr=False, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _keep_unscrubbed(cls, fields: Any) -> Any:
        return fields | {"unscrubbed": fields.get("markdown")} if isinstance(fields, dict) else fields

    @field_validator("markdown")
    @classmethod
    def _not_blank(cls, markdown: str) -> str:
        markdown = _plain(markdown)
        if not markdown.strip():
            raise ValueError("the handoff is empty")
        return markdown

    def decide(self, context: DecisionContext) -> Decision:
        state = context.state
        parsed = parse_handoff(self.markdown, self.file_name)
        arrived_at = min(context.now, self.timestamp or self.modified_at or context.now)
        written_at = arrived_at if self.timestamp else _written_at(context, parsed.written, arrived_at)

        family_key = state.family_key(self.family) if self.family else None
        family = state.get(FamilyHead, family_key)
        named = self.project or Project(key=family.project if family else DEFAULT_PROJECT)
        project = yield from enter_project(state, named, written_at)

        digest = state.digest(self.markdown.strip())
        project_head = state.get(ProjectHead, project) or ProjectHead()
        own_part = part_of(state, key_meant(state, named))

        def under(handoff_id: str) -> list[Stored]:
            found = stored_under(state, handoff_id, own_part, named.folder)
            # Another log's handoff says itself which part it is in.
            return [each for each in found if each.part == own_part or not self.original]

        def id_for(digest: str) -> str:
            usual = self._id(parsed.number, digest)
            return usual if self.handoff_id or not family_key else id_in_family(state, usual, family_key, under)

        def stored(digest: str) -> list[Stored]:
            return under(id_for(digest))

        for each in dict.fromkeys((digest, state.digest(_plain(clean(self.unscrubbed)).strip()))):
            for *_, latest in stored(each):
                if latest.digest == each and (known := state.event(latest.event)):
                    yield known
                    return
        unseen = (own_part if self.original else project, id_for(digest), None)
        project, handoff_id, previous = next(iter(stored(digest)), unseen)

        # A dated delivery is known whenever it comes again. An undated return to an older text is an edit.
        version = previous.version + 1 if previous else 1
        occasion = self.timestamp or self.modified_at or f"edition {version}"  # as stored keys spell it
        source_key = f"handoff:{project}\n{handoff_id}\n{digest}\n{occasion}"
        if known := state.event(event_id(source_key)):
            yield known
            return

        unstated_number = previous.number if previous else project_head.last_number + 1
        previous_at = credible(previous.saved_at, context.now) if previous else None
        is_older = bool(previous_at and self.timestamp and arrived_at < previous_at)
        if previous and parsed.number == previous.number and not (parsed.written or self.timestamp):
            # Mending an old handoff does not make it the newest.
            written_at = credible(previous.written_at, context.now) or written_at
        outline = Outline(len(self.markdown), parsed.bounds)
        if self.original:
            outline = outline_after(self.original, self.markdown)
        saved = HandoffSaved(
            handoff_id=handoff_id,
            number=unstated_number if parsed.number is None else parsed.number,
            edition=version,
            digest=digest,
            written_at=written_at,
            replaces=previous.event if previous and not is_older else None,
            precedes=previous.event if previous and is_older else None,
            body=HandoffBody(markdown=self.markdown, file_name=self.file_name, outline=outline),
        )
        at = max(arrived_at, previous_at or 0) if self.is_live or (previous and not is_older) else written_at
        segment = family.segment if family and (at >= family.since or is_misdated(family, context.now)) else None
        yield Draft(saved, source_key, at, project, family_key, segment)

    def _id(self, number: int | None, digest: str) -> str:
        return self.handoff_id or (digest if number is None else f"S{number}")


def _plain(markdown: str) -> str:
    return markdown.removeprefix("\ufeff").replace("\r", "\n")


def _written_at(context: DecisionContext, stated: datetime | date | None, arrived_at: int) -> int:
    zone = context.lifecycle.zone
    # A bare date says less than the time of arrival does, where that is on the same day.
    if stated is None or stated.year < 1971 or stated == to_datetime(arrived_at, zone).date():
        return arrived_at
    return arrived_at if stated.year > 9000 else min(to_milliseconds(stated, zone), context.now)
