"""Everything that can happen.

An event's own fields are its facts: permanent, and free of text. Whatever a person or an agent wrote, and all
that derives from it, is in its `body`, which is None once erased.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

from pydantic import BaseModel, ConfigDict, ValidationError, ValidatorFunctionWrapHandler, field_validator

Role = Literal["user", "assistant", "system"]
SplitReason = Literal["reset", "idle", "daily"]
OpeningReason = Literal["initial", "fork", "backfill"] | SplitReason
FAILED_REPLY = "a failed reply"  # what a notice is `about` when it gives the error that came in place of a reply

TurnKind = Literal[
    "message",
    "command",  # a slash or shell command that the person typed
    "rejection",  # the person's reason for refusing a tool call
    "answer",  # the person's answer to a question that a tool put
    "interruption",  # the person stopped the agent
    "delegation",  # an agent's prompt to its subagent
    "notice",  # text from the host
    "heartbeat",  # a timer's prompt or the reply to it, which is no sign of activity
]
EdgeType = Literal["temporal", "semantic_similarity", "conversation_reference"]
Link = tuple[EdgeType, Literal["from", "to"], str, float]  # an edge from or to another turn's `turn_id`, and its weight
Bounds = tuple[tuple[tuple[int, int], ...], ...]  # for each section: its heading's characters, then those of its text


class Model(BaseModel):
    """Frozen, and built on first use so that a short-lived process pays only for the models it needs."""

    # Under freezegun, a module that is loaded late names a stand-in for `datetime`, which pydantic does not know.
    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)


class Wording(Protocol):
    """What an event needs from outside in order to describe itself."""

    def short(self, text: str) -> str: ...

    def mark(self, reference: str) -> str | None: ...

    def marks(self, references: tuple[str, ...]) -> str: ...

    def title(self, handoff: "HandoffBody") -> str: ...


class Payload(Model):
    """A type of event. It declares here all that listing, erasing and merging need to know of it."""

    type: ClassVar[str]
    version: ClassVar[int] = 1
    letter: ClassVar[str] = "e"  # begins its mark
    routine: ClassVar[bool] = False  # `diff` counts it, and does not list it
    retells_turns: ClassVar[bool] = False  # its body may repeat any earlier turn of its session or segment
    # A merge copies it as it is, translates it into the command that decides it anew, or leaves it out.
    merging: ClassVar[Literal["copied", "translated", "left_out"]] = "copied"

    @classmethod
    def upgrade(cls, version: int, fields: dict[str, Any]) -> dict[str, Any]:
        """The facts of an older version, in the shape of the next. `body` is absent, or in today's shape."""
        raise ValueError(f"{cls.type} has no version {version}")

    @classmethod
    def upgrade_body(cls, version: int, body: dict[str, Any]) -> dict[str, Any]:
        """The body of an older version, in the shape of the next. An erasure can leave it newer than the facts."""
        return body

    def describe(self, wording: Wording) -> str:
        """Its line in the log."""
        return ""

    @property
    def derived_from(self) -> tuple[str, ...]:
        """The ids of the events that it was computed from. It is erased with them, and each log makes its own."""
        return ()

    @property
    def extends(self) -> str | None:
        """The id of the event that it is a later part of."""
        return None

    @property
    def given_key(self) -> str | None:
        """The fact that holds a caller's own id. It is permanent, so an erasure reports a match in it."""
        return None

    @property
    def vector_shape(self) -> tuple[str, int] | None:
        """The model and the width of the vectors in its body."""
        return None


class SegmentOpened(Payload):
    type = "segment_opened"
    letter = "s"
    merging = "translated"
    reason: OpeningReason
    active: bool = True  # history older than the active segment opens closed
    since: int | None = None  # it takes turns from this time on, where that is before it opened
    forked_from: str | None = None  # the id of the parent turn's event

    def describe(self, wording: Wording) -> str:
        return self.reason + ("" if self.active else ", closed")


class Place(Model):
    directory: str | None = None
    branch: str | None = None
    worktree: str | None = None


class RuntimeSessionChanged(Payload):
    type = "runtime_session_changed"
    merging = "left_out"  # it follows from the turns
    previous: str | None = None
    host: str | None = None
    place_digest: str | None = None
    automated: bool = False  # a program runs the session. It is a person's if any of its changes lacks this
    body: Place | None = None

    def describe(self, wording: Wording) -> str:
        branch = f"on {self.body.branch}" if self.body and self.body.branch else ""
        return " ".join(filter(None, (self.host, branch, self.previous and f"after {self.previous}")))


class FamilyAdopted(Payload):
    type = "family_adopted"
    merging = "translated"
    former: str
    merged: bool = False  # the key had a family already, whose active segment stays active

    def describe(self, wording: Wording) -> str:
        return f"formerly {self.former}"


class ProjectAliased(Payload):
    type = "project_aliased"
    merging = "translated"
    former: str
    by_hand: bool = False  # it was a project of its own, which somebody merged into this one
    folder_gone: bool = False  # at that merge, so whatever takes the folder later is another project

    def describe(self, wording: Wording) -> str:
        return f"{'merged with' if self.by_hand else 'formerly'} {self.former}"


class ToolCall(Model):
    name: str
    input: Any = None
    output: str | None = None
    error: bool = False
    rejected: bool = False  # the person or the host's rules refused it, so it never ran


class PlanStep(Model):
    id: str | None = None  # None for a new step whose number is not known
    text: str | None = None  # None where only the status changes
    status: str = "pending"  # or "in progress", "done", "approved" or "deleted"


class Action(Model):
    """One thing that a tool call did, in the same shape for every host. A script may do several."""

    command: str | None = None
    job: str | None = None  # the host's id of the command's process. With no command, this is a poll of that process
    running: bool = False
    output: str | None = None
    exit_status: int | None = None
    failed: bool | None = None  # None where the outcome was not seen
    rejected: bool = False
    files: tuple[str, ...] = ()  # those that it changed
    plan: tuple[PlanStep, ...] | None = None  # a whole new plan
    step: PlanStep | None = None  # one step that is added or changed

    @field_validator("exit_status", mode="before")
    @classmethod
    def _unless_masked(cls, status: Any) -> Any:
        """Forgetting a number puts a marker in its place."""
        return None if isinstance(status, str) else status


class StoredCall(ToolCall):
    actions: tuple[Action, ...] | None = None  # None where the other fields tell them all
    id: str | None = None  # the runtime's own, by which a later result finds it


class TurnBody(Model):
    content: str
    speaker: str | None = None
    about: str | None = None  # the question that an answer answers, or the call that a rejection refuses
    tools: tuple[StoredCall, ...] = ()
    item: Any = None  # the runtime's own message, in the form of `items.stored_item`


class TurnRecorded(Payload):
    type = "turn_recorded"
    letter = "t"
    routine = True
    merging = "translated"
    turn_id: str
    role: Role
    kind: TurnKind = "message"
    agent: str | None = None  # set for a subagent's turns
    revision: int = 0
    stated_at: int | None = None  # the turn's own time, where its effective time differs
    embedding_model: str | None = None  # set where the body holds a vector that the caller supplied
    width: int | None = None
    results_at: tuple[int | None, ...] = ()  # for each tool, when its result arrived, where that is after the turn
    reader: int = 1  # the version of the reader that took it from a file
    missed: bool = False  # an earlier reader passed over it, so it stands before turns that were recorded sooner
    body: TurnBody | None = None

    def describe(self, wording: Wording) -> str:
        if self.body is None:
            return ""
        kind = "" if self.kind == "message" else self.kind
        who = " ".join(filter(None, ("subagent" if self.agent else "", self.role, kind)))
        tools = ", ".join(tool.name for tool in self.body.tools)
        return f"{who}: {wording.short(self.body.content) or wording.short(tools)}"

    @property
    def given_key(self) -> str:
        return self.turn_id

    @property
    def vector_shape(self) -> tuple[str, int] | None:
        return (self.embedding_model, self.width) if self.embedding_model and self.width else None


class TurnExtended(Payload):
    """Later blocks or results arrived. The body holds the turn's text, and the tool calls that are new or complete."""

    type = "turn_extended"
    version = 2
    routine = True
    merging = "translated"
    turn: str
    revision: int
    places: tuple[int, ...] = ()  # for each tool, its index among all those of the turn
    results_at: tuple[int | None, ...] = ()
    results_only: bool = False  # the text stands as it was, and is left out
    blocks_at: int | None = None  # when the new blocks were written, where that is well after the turn began
    body: TurnBody | None = None

    @classmethod
    def upgrade(cls, version: int, fields: dict[str, Any]) -> dict[str, Any]:
        """Version 1 repeats every tool of the turn."""
        tools = (fields.get("body") or {}).get("tools", ())
        return fields | {"places": list(range(len(tools)))}

    def describe(self, wording: Wording) -> str:
        return f"later parts of {wording.mark(self.turn)}"

    @property
    def extends(self) -> str:
        return self.turn


class TurnCorrected(Payload):
    """A later reader reads the turn otherwise. The body is the whole turn, which keeps its time, place and mark."""

    type = "turn_corrected"
    routine = True
    merging = "translated"
    turn: str
    reader: int  # its version
    role: Role
    kind: TurnKind = "message"
    agent: str | None = None
    withdrawn: bool = False  # it was no turn of the conversation, and there is no body
    revision: int = 0  # that of the turn, which this does not change
    results_at: tuple[int | None, ...] = ()
    blocks_at: int | None = None  # that of its last extension
    body: TurnBody | None = None

    def describe(self, wording: Wording) -> str:
        return f"{wording.mark(self.turn)} is {'withdrawn' if self.withdrawn else f'now {self.role} {self.kind}'}"

    @property
    def extends(self) -> str:
        return self.turn


class SessionCorrected(Payload):
    """A later reader finds that a program has run the session so far, whatever its changes say."""

    type = "session_corrected"

    def describe(self, wording: Wording) -> str:
        return "automated"


class TurnsAbandoned(Payload):
    type = "turns_abandoned"
    merging = "translated"
    turns: tuple[str, ...]

    def describe(self, wording: Wording) -> str:
        return f"rewound past {wording.marks(self.turns)}"


class TurnScores(Model):
    novelty: float
    importance: int | float
    is_paradigm_shift: bool
    overlay_scores: dict[str, int | float]
    tags: tuple[str, ...]
    links: tuple[Link, ...]


class TurnAnalyzed(Payload):
    """With `embedding_model`, the body holds a vector for each passage. Without, the turn keeps those that it has."""

    type = "turn_analyzed"
    routine = True
    merging = "left_out"
    of: str  # the id of the turn's first event
    imported: bool = False  # the scores are another tool's
    given: bool = False  # so is the vector
    scoring: int = 1  # which rules gave the scores, unless they were imported
    embedding_model: str | None = None
    width: int | None = None
    body: TurnScores | None = None

    @property
    def derived_from(self) -> tuple[str, ...]:
        return (self.of,)

    @property
    def vector_shape(self) -> tuple[str, int] | None:
        return (self.embedding_model, self.width) if self.embedding_model and self.width else None


class OverlayDescription(Model):
    description: str


class OverlayDescribed(Payload):
    """An event with no body brings back the built-in description."""

    type = "overlay_described"
    merging = "left_out"  # it steers the analyses, which each log makes for itself
    overlay: str
    body: OverlayDescription | None = None


class Summary(Model):
    summary: str


class Compression(Model):
    original_turn_count: int
    compressed_turn_count: int
    compression_ratio: float
    kept: dict[str, int] = {}  # by the id of a turn's first event: the tokens that its line of the recap may take


class ContextCompacted(Payload):
    type = "context_compacted"
    retells_turns = True
    merging = "translated"
    compression: Compression | None = None  # absent where a host compacted and gave no figures
    body: Summary | None = None

    def describe(self, wording: Wording) -> str:
        return wording.short(self.body.summary) if self.body else ""


@dataclass(frozen=True)
class Outline:
    """Where a handoff's sections lie in its Markdown. It is no Model, so that a mask passes over its numbers."""

    length: int  # of the Markdown that it was made for
    sections: Bounds


class HandoffBody(Model):
    markdown: str
    file_name: str | None = None
    outline: Outline | None = None

    @field_validator("outline", mode="wrap")
    @classmethod
    def _unless_masked(cls, outline: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """When 0.1.0 or 0.2.0 merges an erasure, it puts a marker in place of each number that differs."""
        try:
            return validate(outline)
        except ValidationError:
            return None

    @property
    def bounds(self) -> Bounds | None:
        """None where no outline was recorded, or a release that knows of none has changed the text since."""
        return self.outline.sections if self.outline and self.outline.length == len(self.markdown) else None


class HandoffSaved(Payload):
    type = "handoff_saved"
    letter = "h"
    merging = "translated"
    handoff_id: str
    number: int
    edition: int  # the handoff's version, from 1
    digest: str
    written_at: int
    replaces: str | None = None  # the id of the previous version's event
    precedes: str | None = None  # that of a later version which came first, and stays the current one
    body: HandoffBody | None = None

    def describe(self, wording: Wording) -> str:
        if self.body is None:
            return ""
        return f"handoff {self.number}, version {self.edition}: {wording.title(self.body)}".removesuffix(": ")

    @property
    def given_key(self) -> str:
        return self.handoff_id


class SectionRows(Model):
    rows: tuple[int, ...]  # how many of the body's vectors belong to each section, in order


class HandoffAnalyzed(Payload):
    type = "handoff_analyzed"
    routine = True
    merging = "left_out"
    of: str
    embedding_model: str
    width: int
    body: SectionRows | None = None

    @property
    def derived_from(self) -> tuple[str, ...]:
        return (self.of,)

    @property
    def vector_shape(self) -> tuple[str, int]:
        return self.embedding_model, self.width


class EntityName(Model):
    name: str


class EntityActivated(Payload):
    """An event with no body clears the entity."""

    type = "entity_activated"
    merging = "translated"
    body: EntityName | None = None

    def describe(self, wording: Wording) -> str:
        return wording.short(self.body.name) if self.body else "cleared"


class ConceptCounts(Model):
    counts: dict[str, int]


class ConceptsTouched(Payload):
    """Heat from another tool's heatmap. Turns need no such event."""

    type = "concepts_touched"
    merging = "translated"
    body: ConceptCounts | None = None


class RuleText(Model):
    text: str


class RulePinned(Payload):
    """An event with no project is for all of them."""

    type = "rule_pinned"
    letter = "r"
    by_agent: bool = False
    body: RuleText | None = None

    def describe(self, wording: Wording) -> str:
        return "by an agent: " * self.by_agent + wording.short(self.body.text) if self.body else ""


class RestoreServed(Payload):
    type = "restore_served"
    merging = "left_out"  # it tells what the other log held
    occasion: str  # what asked for it: a hook's event, or a tool
    basis: str  # how its parts were chosen
    as_of: int  # how many events the log held
    shown: tuple[str, ...]  # the ids of the events that it quoted; a section's ends in "." and its ordinal
    tokens: int
    confidence: str | None = None

    def describe(self, wording: Wording) -> str:
        return f"{self.circumstances}: {wording.marks(self.shown)}"

    @property
    def circumstances(self) -> str:
        return f"{self.occasion}, {self.tokens} tokens, chosen by {self.basis}"


class ContentSuperseded(Payload):
    type = "content_superseded"
    merging = "translated"
    target: str  # an event's id; a section's ends in "." and its ordinal
    span: tuple[int, int] | None = None  # the characters of one decision, where the rest still stands
    by: str | None = None

    def describe(self, wording: Wording) -> str:
        return f"{wording.mark(self.target)} is replaced" + (f" by {wording.mark(self.by)}" if self.by else "")


class ContentErased(Payload):
    type = "content_erased"
    merging = "left_out"  # a merge compares what the two logs have forgotten, and records an erasure of its own
    bodies: dict[str, str | None]  # by event id: the digest of what was left in place of the body, if anything

    def describe(self, wording: Wording) -> str:
        return f"{len(self.bodies)} bodies"


PAYLOADS: dict[str, type[Payload]] = {payload.type: payload for payload in Payload.__subclasses__()}
