"""Everything that can happen.

An event's own fields are its facts: permanent, and free of text. Whatever a person or an agent wrote, and all
that derives from it, is in its `body`, which is None once erased.
"""

from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

Role = Literal["user", "assistant", "system"]
SplitReason = Literal["reset", "idle", "daily"]
OpeningReason = Literal["initial", "fork", "backfill"] | SplitReason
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


class Model(BaseModel):
    """Frozen, and built on first use so that a short-lived process pays only for the models it needs."""

    # Under freezegun, a module that is loaded late names a stand-in for `datetime`, which pydantic does not know.
    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)


class Payload(Model):
    type: ClassVar[str]
    version: ClassVar[int] = 1

    @classmethod
    def upgrade(cls, version: int, fields: dict[str, Any]) -> dict[str, Any]:
        """The stored fields of an older version, in the shape of the next. `body` may be absent."""
        raise ValueError(f"{cls.type} has no version {version}")


class SegmentOpened(Payload):
    type = "segment_opened"
    reason: OpeningReason
    active: bool = True  # history older than the active segment opens closed
    since: int | None = None  # it takes turns from this time on, where that is before it opened
    forked_from: str | None = None  # the id of the parent turn's event


class Place(Model):
    directory: str | None = None
    branch: str | None = None
    worktree: str | None = None


class RuntimeSessionChanged(Payload):
    type = "runtime_session_changed"
    previous: str | None = None
    host: str | None = None
    place_digest: str | None = None
    body: Place | None = None


class FamilyAdopted(Payload):
    type = "family_adopted"
    former: str
    merged: bool = False  # the key had a family already, whose active segment stays active


class ProjectAliased(Payload):
    type = "project_aliased"
    former: str


class ToolCall(Model):
    name: str
    input: Any = None
    output: str | None = None
    error: bool = False
    rejected: bool = False  # the person refused it, so it never ran


class TurnBody(Model):
    content: str
    speaker: str | None = None
    about: str | None = None  # the question that an answer answers, or the call that a rejection refuses
    tools: tuple[ToolCall, ...] = ()


class TurnRecorded(Payload):
    type = "turn_recorded"
    turn_id: str
    role: Role
    kind: TurnKind = "message"
    agent: str | None = None  # set for a subagent's turns
    revision: int = 0
    stated_at: int | None = None  # the turn's own time, where its effective time differs
    embedding_model: str | None = None  # set where the body holds a vector that the caller supplied
    width: int | None = None
    results_at: tuple[int | None, ...] = ()  # for each tool, when its result arrived, where that is after the turn
    body: TurnBody | None = None


class TurnExtended(Payload):
    """Later blocks or results arrived. The body holds the turn's text, and the tool calls that are new or complete."""

    type = "turn_extended"
    version = 2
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


class TurnsAbandoned(Payload):
    type = "turns_abandoned"
    turns: tuple[str, ...]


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
    of: str  # the id of the turn's first event
    imported: bool = False  # the scores are another tool's
    given: bool = False  # so is the vector
    embedding_model: str | None = None
    width: int | None = None
    body: TurnScores | None = None


class OverlayDescription(Model):
    description: str


class OverlayDescribed(Payload):
    """An event with no body brings back the built-in description."""

    type = "overlay_described"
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
    compression: Compression | None = None  # absent where a host compacted and gave no figures
    body: Summary | None = None


class HandoffBody(Model):
    markdown: str
    file_name: str | None = None


class HandoffSaved(Payload):
    type = "handoff_saved"
    handoff_id: str
    number: int
    edition: int
    digest: str
    written_at: int
    replaces: str | None = None  # the id of the previous edition's event
    precedes: str | None = None  # that of a later edition which came first, and stays the current one
    body: HandoffBody | None = None


class SectionRows(Model):
    rows: tuple[int, ...]  # how many of the body's vectors belong to each section, in order


class HandoffAnalyzed(Payload):
    type = "handoff_analyzed"
    of: str
    embedding_model: str
    width: int
    body: SectionRows | None = None


class EntityName(Model):
    name: str


class EntityActivated(Payload):
    """An event with no body clears the entity."""

    type = "entity_activated"
    body: EntityName | None = None


class ConceptCounts(Model):
    counts: dict[str, int]


class ConceptsTouched(Payload):
    """Heat from another tool's heatmap. Turns need no such event."""

    type = "concepts_touched"
    body: ConceptCounts | None = None


class RestoreServed(Payload):
    type = "restore_served"
    occasion: str  # what asked for it: a hook's event, or a tool
    basis: str  # how its parts were chosen
    as_of: int  # how many events the log held
    shown: tuple[str, ...]  # the ids of the events that it quoted; a section's ends in "." and its ordinal
    tokens: int
    confidence: str | None = None


class ContentSuperseded(Payload):
    type = "content_superseded"
    target: str  # an event's id; a section's ends in "." and its ordinal
    span: tuple[int, int] | None = None  # the characters of one decision, where the rest still stands
    by: str | None = None


class ContentErased(Payload):
    type = "content_erased"
    bodies: dict[str, str | None]  # by event id: the digest of what was left in place of the body, if anything


PAYLOADS: dict[str, type[Payload]] = {payload.type: payload for payload in Payload.__subclasses__()}
