"""The active entity and the heatmap in a BOND `state/` folder."""

import json
from collections.abc import Iterator

from continuity.analysis.text.decoding import decode_text
from continuity.analysis.text.documents import LimitError, parse_json
from continuity.commands.focus import ActivateEntity, TouchConcepts
from continuity.sources.parsing.json_lines import Record, read_source
from continuity.sources.reader import Found, Glance, Item, Preview, Reader, Skipped, Source, fields_of, time_of


def _recognise(preview: Preview) -> Glance | None:
    head = decode_text(preview.head).lstrip()
    is_heatmap = '"concepts"' in head[:200] and ('"count"' in head or '"session_start"' in head)
    is_entity = '"entity"' in head and '"class"' in head and len(head) < 2000
    if preview.path.name in ("active_entity.json", "heatmap.json") or (head[:1] == "{" and (is_heatmap or is_entity)):
        return Glance(int(preview.path.stat().st_mtime * 1000), str(preview.path.resolve().parent))
    return None


def _read(source: Source) -> Iterator[Item]:
    try:
        state = fields_of(parse_json(read_source(source.path)))
    except json.JSONDecodeError as error:
        yield Skipped(f"line {error.lineno}", f"not valid JSON ({error.msg.lower()})")
        return
    except LimitError as error:
        yield Skipped("", str(error))
        return
    if "concepts" in state:
        yield from _heat(source, fields_of(state["concepts"]))
    elif "entity" in state:
        entered = time_of(state.get("entered"))
        at = entered or source.glance.started_at
        fields = _delivery(source, at, f"{state['entity']}\n{at}")
        yield Found(ActivateEntity.of(name=state["entity"], **fields))
    else:
        yield Skipped("", "it holds neither an entity nor concepts")


def _heat(source: Source, concepts: Record) -> Iterator[Item]:
    """Each concept is a delivery of its own, so that a heatmap that has grown adds only what changed."""
    for word, touches in concepts.items():
        count, last = fields_of(touches).get("count"), fields_of(touches).get("last")
        if not isinstance(count, int) or count < 1:
            yield Skipped(f"concept {word!r:.40}", "it has no count")
            continue
        at = time_of(last * 1000 if isinstance(last, int | float) and abs(last) < 2**63 else last)
        at = at or source.glance.started_at
        yield Found(TouchConcepts.of(counts={word: count}, **_delivery(source, at, f"{word}\n{count}\n{last}")))


def _delivery(source: Source, at: int | None, identity: str) -> Record:
    request_id = source.state.digest(ascii(identity))
    return {"project": source.project, "timestamp": at, "request_id": request_id}


BOND_STATE = Reader("bond-state", _recognise, _read)
