"""An event in its three states (decided, stored, read back) and the hash chain that seals it."""

import os
from hashlib import sha256
from typing import Any, NamedTuple

import orjson

from continuity.events.errors import StoreError
from continuity.events.types import PAYLOADS, Payload

GENESIS = "0" * 64
_BODY_VERSION = "_version"  # in a body that an erasure rewrote in a later shape than its envelope states


def event_id(source_key: str) -> str:
    """The same source gives the same id in every log, so logs can be merged and still refer to each other."""
    return sha256(source_key.encode()).hexdigest()[:32]


def random_key() -> str:
    return os.urandom(12).hex()


class Draft(NamedTuple):
    """An event that has been decided on and has no place in a log yet."""

    data: Payload
    source_key: str
    occurred_at: int
    project: str | None = None
    family: str | None = None
    segment: str | None = None
    session: str | None = None
    vectors: bytes | None = None


class Envelope(NamedTuple):
    """The permanent part of an event, column for column as the log holds it."""

    position: int
    id: str
    type: str
    version: int
    project: str | None
    family: str | None
    segment: str | None
    session: str | None
    occurred_at: int
    recorded_at: int
    source_key: str
    facts: str
    body_digest: str | None
    hash: str

    def chained_hash(self, previous_hash: str) -> str:
        return _chain(previous_hash, self[:-1])


class Body(NamedTuple):
    """The erasable part. The salt goes with it, so a digest that stays behind confirms no guess."""

    salt: bytes
    content: str
    vectors: bytes | None

    @classmethod
    def salted(cls, content: str, vectors: bytes | None = None) -> "Body":
        return cls(os.urandom(16), content, vectors)

    def digest(self) -> str:
        # JSON holds no NUL, so it shows where the vectors begin.
        return sha256(b"".join((self.salt, self.content.encode(), b"\0", self.vectors or b""))).hexdigest()


class Record(NamedTuple):
    envelope: Envelope
    body: Body | None


class Event(NamedTuple):
    """A stored event, decoded."""

    envelope: Envelope
    data: Payload
    vectors: bytes | None


def seal(draft: Draft, position: int, previous_hash: str, recorded_at: int) -> Record:
    data = draft.data
    facts = data.model_dump(exclude_defaults=True)
    content = facts.pop("body", None)
    body = None
    if content is not None or draft.vectors is not None:
        body = Body.salted(orjson.dumps(content).decode(), draft.vectors)
    fields = (
        position,
        event_id(draft.source_key),
        data.type,
        data.version,
        draft.project,
        draft.family,
        draft.segment,
        draft.session,
        draft.occurred_at,
        recorded_at,
        draft.source_key,
        orjson.dumps(facts).decode(),
        body.digest() if body else None,
    )
    return Record(Envelope(*fields, _chain(previous_hash, fields)), body)


def decode(record: Record) -> Event:
    """In today's shape, whichever version was stored."""
    envelope, body = record
    payload = payload_type(envelope)
    try:
        fields = orjson.loads(envelope.facts)
        if body and (content := orjson.loads(body.content)) is not None:
            stored = content.pop(_BODY_VERSION, envelope.version)
            for version in range(stored, known_payload(envelope.type, stored, envelope.position).version):
                content = payload.upgrade_body(version, content)
            fields["body"] = content
        data = payload.model_validate(_upgraded(payload, envelope.version, fields))
    except (ValueError, TypeError, AttributeError, KeyError):
        raise StoreError(
            f"the log is damaged at position {envelope.position}; run `continuity verify` and restore a backup"
        ) from None
    return Event(envelope, data, body.vectors if body else None)


def payload_of(envelope: Envelope) -> Payload:
    """The event without its body, in today's shape."""
    return decode(Record(envelope, None)).data


def facts_of(envelope: Envelope) -> dict[str, Any]:
    """The same as plain JSON values. A fact that has its default value is absent."""
    return _upgraded(payload_type(envelope), envelope.version, orjson.loads(envelope.facts))


def content_of(data: Payload) -> dict[str, Any] | None:
    """A decoded event's body as plain JSON values."""
    content: dict[str, Any] | None = data.model_dump(mode="json", include={"body"}, exclude_defaults=True).get("body")
    return content


def rewritten_body(envelope: Envelope, content: dict[str, Any]) -> Body:
    """A body in today's shape for a stored event. It notes that shape, so that it is not upgraded a second time."""
    version = payload_type(envelope).version
    noted = content | {_BODY_VERSION: version} if envelope.version < version else content
    return Body.salted(orjson.dumps(noted).decode())


def _upgraded(payload: type[Payload], version: int, fields: dict[str, Any]) -> dict[str, Any]:
    while version < payload.version:
        fields, version = payload.upgrade(version, fields), version + 1
    return fields


def payload_type(envelope: Envelope) -> type[Payload]:
    return known_payload(envelope.type, envelope.version, envelope.position)


def known_payload(type_name: str, version: int, position: int | None = None) -> type[Payload]:
    payload = PAYLOADS.get(type_name)
    if payload is None or version > payload.version:
        event = f"the event at position {position}" if position else "an event in the log"
        raise StoreError(
            f"{event} ({type_name}, version {version}) was written by a newer Continuity; upgrade agent-continuity"
        )
    return payload


def _chain(previous_hash: str, fields: tuple[object, ...]) -> str:
    return sha256(previous_hash.encode() + orjson.dumps(fields)).hexdigest()
