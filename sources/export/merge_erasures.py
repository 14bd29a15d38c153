"""What two logs have forgotten, and which bodies here must go because the other forgot them."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

from continuity.analysis.forgetting.alignment import later_text
from continuity.analysis.forgetting.masking import TextMask
from continuity.analysis.forgetting.surviving_text import lost_passages, remainder
from continuity.events.envelope import Envelope, Record, content_of, decode, facts_of, payload_of
from continuity.events.log import Log, Selection
from continuity.events.types import ContentErased, HandoffSaved, Payload, TurnBody, TurnCorrected, TurnExtended
from continuity.sources.export.format import ExportFile

_RESULT = ("output", "error", "rejected", "actions")


class _Standing(NamedTuple):
    content: Any
    revision: int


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
    versions: defaultdict[str, list[tuple[Envelope, Any, Any]]] = defaultdict(list)  # mine, and what is left of it
    outgrown = set()
    replaced = _replaced_by_corrections(export, standing)
    for subject, record in _versions(log, standing):
        if record.body:
            data = decode(record).data
            mine, theirs = _text_of(data), standing[subject]
            if replaced.get(record.envelope.id) == mine:  # what a correction took out of it was not forgotten
                versions[subject].append((record.envelope, mine, mine))
                continue
            left = None
            if theirs and theirs.content is not None:
                content = _counterpart(data, theirs.content)
                if facts_of(record.envelope).get("revision", 0) > theirs.revision:
                    outgrown.add(subject)
                    content = _with_later_parts(content, mine)
                left = remainder(mine, content)
            versions[subject].append((record.envelope, mine, left))
    bodies = {}
    for subject, found in versions.items():
        # The other log never saw the later parts, which may repeat what it forgot.
        lost = {each for _, mine, left in found if subject in outgrown for each in lost_passages(mine, left)}
        for envelope, mine, left in found:
            masked = reduce(_masked, sorted(lost, key=lambda each: (-len(each), each)), left)
            if masked != mine or envelope.id in unrecorded:
                bodies[envelope.id] = masked
    return bodies


def _with_later_parts(theirs: Any, mine: Any) -> Any:
    """Their copy of a reply, with the blocks and results that only mine has had since."""
    text, calls = theirs.get("content", ""), theirs.get("tools", [])
    results = [{name: call[name] for name in _RESULT if name in call} for call in mine.get("tools", [])]
    tools = [result | call for result, call in zip(results, calls, strict=False)] + mine.get("tools", [])[len(calls) :]
    return theirs | {"content": text + later_text(mine.get("content", ""), text), "tools": tools}


def _masked(reply: Any, passage: str) -> Any:
    return TextMask(passage).over(TurnBody.model_validate(reply)).model_dump(mode="json", exclude_defaults=True)


def _standing(export: ExportFile) -> dict[str, _Standing | None]:
    """The latest content of all that the other log erased from, by the id of its first version."""
    # An erasure may name events of projects that were not exported.
    standing: dict[str, _Standing | None] = dict.fromkeys(export.erased)
    for _, (envelope, data, _) in export.decoded():
        subject = data.extends or envelope.id
        if data.derived_from:  # each log makes and erases its own analyses
            standing.pop(envelope.id, None)
        elif isinstance(data, TurnCorrected) and data.withdrawn:  # it has no body, though nothing was forgotten
            continue
        elif envelope.id in standing or subject in standing:
            standing.pop(envelope.id, None)
            earlier = standing.get(subject)
            revision = facts_of(envelope).get("revision", 0)
            standing[subject] = _Standing(_grown(earlier and earlier.content, data), revision)
    return standing


def _replaced_by_corrections(export: ExportFile, subjects: Container[str]) -> dict[str, Any]:
    """By event id, the content of each version of those turns that the other log has since corrected."""
    versions: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    replaced: dict[str, Any] = {}
    for _, (envelope, data, _) in export.decoded():
        if (subject := data.extends or envelope.id) in subjects:
            if isinstance(data, TurnCorrected):
                replaced |= versions[subject]
            versions[subject][envelope.id] = _text_of(data)
    return replaced


def _text_of(data: Payload) -> Any:
    """A body in today's shape. A handoff's outline is left out, since an erasure works that out from what remains."""
    content = content_of(data)
    if content and isinstance(data, HandoffSaved):
        content.pop("outline", None)
    return content


def _grown(earlier: Any, extension: Payload) -> Any:
    """An event's content. That of an extension is the whole turn, with the calls that it does not repeat."""
    content = _text_of(extension)
    if not isinstance(extension, TurnExtended) or earlier is None or content is None:
        return content
    tools = dict(enumerate(earlier.get("tools", ())))
    tools.update(zip(extension.places, content.get("tools", ()), strict=False))
    return (earlier if extension.results_only else content) | {"tools": list(tools.values())}


def _counterpart(extension: Payload, theirs: Any) -> Any:
    """Their content, with only the calls that an extension here holds."""
    if not isinstance(extension, TurnExtended):
        return theirs
    tools = theirs.get("tools", ())
    return theirs | {"tools": [tools[place] for place in extension.places if place < len(tools)]}


def _versions(log: Log, subjects: dict[str, Any]) -> Iterator[tuple[str, Record]]:
    for subject in subjects:
        if (envelope := log.find(subject)) and (record := log.at(envelope.position)):
            yield subject, record
    for record in log.scan(Selection(types=[TurnExtended.type, TurnCorrected.type])):
        if (turn := payload_of(record.envelope).extends) and turn in subjects:
            yield turn, record
