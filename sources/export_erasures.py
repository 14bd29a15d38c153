"""What two logs have forgotten, and which bodies here must go because the other forgot them."""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from continuity.analysis.remainder import remainder
from continuity.commands.erasure import sources_of, subject_of
from continuity.events.envelope import Record, decode, facts_of
from continuity.events.log import Log, Selection
from continuity.events.types import ContentErased, TurnExtended
from continuity.sources.export_file import ExportFile


def erasure_times(log: Log) -> dict[str, int]:
    """By event id, when its body was last erased from."""
    erasures = (record.envelope for record in log.scan(Selection(types=[ContentErased.type])))
    return {erased: each.occurred_at for each in erasures for erased in facts_of(each)["bodies"]}


def bodies_to_erase(export: ExportFile, log: Log, twins: Mapping[str, str]) -> dict[str, Any]:
    """By event id, what may remain. It compares the two logs as they stand, so a second time it finds nothing."""
    if not export.erased:
        return {}
    standing = _standing(export)
    standing |= {twin: standing[theirs] for theirs, twin in twins.items() if theirs in standing}
    # Recording an erasure that takes nothing still keeps a later delivery from putting the text back.
    unrecorded = {twins.get(erased, erased) for erased in export.erased} - erasure_times(log).keys()
    bodies = {}
    for subject, record in _versions(log, standing):
        envelope, body = record
        if body:
            mine = orjson.loads(body.content)
            left = None if standing[subject] is None else remainder(mine, _counterpart(record, standing[subject]))
            if left != mine or envelope.id in unrecorded:
                bodies[envelope.id] = left
    return bodies


def _standing(export: ExportFile) -> dict[str, Any]:
    """The latest content of all that the other log erased from, by the id of its first version."""
    standing = dict.fromkeys(export.erased)  # an erasure may name events of projects that were not exported
    for _, record in export.records():
        envelope = record.envelope
        facts = facts_of(envelope)
        subject = subject_of(envelope, facts)
        if sources_of(facts):  # each log makes and erases its own analyses
            standing.pop(envelope.id, None)
        elif envelope.id in standing or subject in standing:
            standing.pop(envelope.id, None)
            standing[subject] = _grown(standing.get(subject), record)
    return standing


def _grown(earlier: Any, record: Record) -> Any:
    """An event's content. That of an extension is the whole turn, with the calls that it does not repeat."""
    if record.body is None:
        return None
    content, extension = orjson.loads(record.body.content), decode(record).data
    if not isinstance(extension, TurnExtended) or earlier is None:
        return content
    tools = dict(enumerate(earlier.get("tools", ())))
    tools.update(zip(extension.places, content.get("tools", ()), strict=False))
    return (earlier if extension.results_only else content) | {"tools": list(tools.values())}


def _counterpart(record: Record, theirs: Any) -> Any:
    """Their content, with only the calls that an extension here holds."""
    extension = decode(record).data
    if not isinstance(extension, TurnExtended):
        return theirs
    tools = theirs.get("tools", ())
    return theirs | {"tools": [tools[place] for place in extension.places if place < len(tools)]}


def _versions(log: Log, subjects: dict[str, Any]) -> Iterator[tuple[str, Record]]:
    for subject in subjects:
        if (envelope := log.find(subject)) and (record := log.at(envelope.position)):
            yield subject, record
    for record in log.scan(Selection(types=[TurnExtended.type])):
        if (subject := subject_of(record.envelope, facts_of(record.envelope))) in subjects:
            yield subject, record
