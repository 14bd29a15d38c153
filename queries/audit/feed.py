"""Events with their bodies, for a projection that a runtime keeps itself."""

from typing import Any

from continuity.events.envelope import Record, decode
from continuity.events.items import given_item
from continuity.events.log import Log
from continuity.queries.audit.log import LogEntry, entry


class WholeEvent(LogEntry):
    body: dict[str, Any] | None  # None where the event has none, or it was erased
    erased: list[int]  # of an erasure: the positions of the events whose bodies it took or rewrote


def whole_event(log: Log, record: Record) -> WholeEvent:
    told = entry(log, record)
    body = decode(record).data.model_dump(mode="json", include={"body"}).get("body")
    if body and "item" in body:
        body["item"] = given_item(body["item"])
    erased = (log.find(event) for event in told.facts.get("bodies", ()))
    return WholeEvent(**vars(told), body=body, erased=sorted(each.position for each in erased if each))
