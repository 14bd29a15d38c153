"""Rewrites an envelope between an owner's own terms and those of the whole log. A body is the same in both.

In the whole log, the owner's prefix stands before each project, family, session and source key. That gives the event
another id, so the ids in its facts change too.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import orjson

from continuity.analysis.text.patterns import lazy_pattern
from continuity.events.envelope import Envelope, event_id
from continuity.events.owners import Owner
from continuity.events.types import ContentErased

_KEY_FACTS = ("former", "previous")
_POSITION_FACTS = ("as_of",)
_CALLERS_FACTS = ("turn_id", "handoff_id")  # whatever they look like, they name no event
_REFERENCE = lazy_pattern(r"([0-9a-f]{32})(\.\d+)?")
_SEGMENT_DIGEST = lazy_pattern(r"[0-9a-f]{12}$")


class Counterparts(NamedTuple):
    """What an event's id and its position are on the other side."""

    id: Callable[[str], str | None]
    position: Callable[[int], int]


def outward(owner: Owner, envelope: Envelope, there: Counterparts, *, own_model: bool) -> Envelope:
    """The position and the hash are left for the caller. `own_model` keeps the vectors apart from their namesakes."""
    facts = _facts(envelope, there)
    prefixed = (*_KEY_FACTS, "embedding_model") if own_model else _KEY_FACTS
    facts |= {name: owner.prefix + facts[name] for name in prefixed if facts.get(name)}
    return envelope._replace(
        id=event_id(owner.prefix + envelope.source_key),
        source_key=owner.prefix + envelope.source_key,
        project=owner.prefix + (envelope.project or ""),  # "all projects" must not become everybody's
        family=envelope.family and owner.prefix + envelope.family,
        session=envelope.session and owner.prefix + envelope.session,
        segment=_other_segment(owner, envelope.segment),
        facts=orjson.dumps(facts).decode(),
    )


def inward(owner: Owner, envelope: Envelope, there: Counterparts) -> Envelope | None:
    """None for an event that is not wholly the owner's. Of an erasure, the owner gets the part that concerns them."""
    facts = _facts(envelope, there)
    if envelope.type == ContentErased.type:
        erased = orjson.loads(envelope.facts)["bodies"]
        facts["bodies"] = {own: left for each, left in erased.items() if (own := there.id(each))}
        is_own = bool(facts["bodies"])
    else:
        keys = (envelope.project, envelope.family, envelope.session, *map(facts.get, _KEY_FACTS))
        is_own = all(key is None or key.startswith(owner.prefix) for key in keys)
    if not is_own:
        return None

    def bare(key: str | None) -> str | None:
        return (key or "").removeprefix(owner.prefix) or None

    facts |= {name: bare(facts[name]) for name in (*_KEY_FACTS, "embedding_model") if facts.get(name)}
    source_key = envelope.source_key.removeprefix(owner.prefix)
    return envelope._replace(
        id=event_id(source_key),
        source_key=source_key,
        project=bare(envelope.project),
        family=bare(envelope.family),
        session=bare(envelope.session),
        segment=_other_segment(owner, envelope.segment),
        facts=orjson.dumps(facts).decode(),
    )


def _facts(envelope: Envelope, there: Counterparts) -> dict[str, Any]:
    """Ids are known by their shape, so that a new type of event needs nothing here."""

    def translated(value: Any) -> Any:
        if isinstance(value, dict):
            return {translated(key): translated(item) for key, item in value.items()}
        if isinstance(value, list):
            return [translated(item) for item in value]
        if isinstance(value, str) and (match := _REFERENCE.fullmatch(value)) and (other := there.id(match[1])):
            return other + (match[2] or "")
        return value

    facts: dict[str, Any] = orjson.loads(envelope.facts)
    facts |= {name: translated(value) for name, value in facts.items() if name not in _CALLERS_FACTS + _KEY_FACTS}
    return facts | {name: there.position(facts[name]) for name in _POSITION_FACTS if name in facts}


def _other_segment(owner: Owner, key: str | None) -> str | None:
    """Its own inverse. A segment's key names files, so it keeps its shape and takes no prefix."""
    mask = int(owner.digest[:12], 16)
    return key and _SEGMENT_DIGEST.sub(lambda digest: f"{int(digest[0], 16) ^ mask:012x}", key)
