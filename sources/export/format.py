"""The exported log: a header, one event a line, and a last line that shows the file to be whole."""

from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson
from pydantic import ConfigDict, TypeAdapter

from continuity.analysis.text.documents import LimitError, check_json
from continuity.events.envelope import GENESIS, Body, Envelope, Event, Record, decode, event_id, payload_type
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.types import ContentErased, Model
from continuity.sources.parsing.json_lines import check_length, is_blank, lines_of, open_source

VERSION = 1
SIGNATURE = "continuity_export"

_ENVELOPE = TypeAdapter(Envelope, config=ConfigDict(defer_build=True))


class Header(Model):
    continuity_export: int = VERSION
    log: str
    salt: str
    project: str | None = None  # set where the file holds one project, and so no whole chain


def export_lines(header: Header, records: Iterable[Record]) -> Iterator[bytes]:
    yield _line(header.model_dump())
    count = 0
    for envelope, body in records:
        fields = envelope._asdict() | {"facts": orjson.Fragment(envelope.facts)}
        if body:
            fields |= {"body": orjson.Fragment(body.content), "salt": body.salt.hex()}
            if body.vectors is not None:
                fields["vectors"] = b64encode(body.vectors).decode()
        yield _line(fields)
        count += 1
    yield _line({"events": count})


def _line(fields: dict[str, Any]) -> bytes:
    return orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE)


class ExportFile:
    """Opening one reads it through and checks it, since half a history could bring back what the rest erases."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.header = self._read_header()
        self.events = 0
        self.projects: set[str] = set()
        self.erased: dict[str, str | None] = {}  # by event id: the digest of what was left, if anything
        self.offset = 0  # how many bytes the latest reading has come
        self._survey()

    def records(self) -> Iterator[tuple[int, Record]]:
        """Each with the number of its line."""
        previous, count, stated = GENESIS, 0, None
        lines = self._lines()
        next(lines)
        for number, fields in lines:
            if fields.keys() == {"events"}:
                stated = fields["events"]
                continue
            record = _record(number, fields)
            count += 1
            if self.header.project is None and record.envelope.chained_hash(previous) != record.envelope.hash:
                raise _damaged(number, "does not follow from the line before")
            previous = record.envelope.hash
            yield number, record
        if stated != count:
            raise ContinuityError("the export is cut short, or lines were added or removed; export it again")

    def decoded(self) -> Iterator[tuple[int, Event]]:
        return ((number, _decode(number, record)) for number, record in self.records())

    def _read_header(self) -> Header:
        number, fields = next(self._lines())
        try:
            if fields[SIGNATURE] > VERSION:
                raise ContinuityError("it was exported by a newer Continuity; upgrade agent-continuity")
            return Header.model_validate(fields)
        except (KeyError, TypeError, ValueError):
            raise _damaged(number, "is not an export's header") from None

    def _survey(self) -> None:
        any_changed = False
        for number, record in self.records():
            envelope, data, _ = _decode(number, record)
            self.events += 1
            self.projects.update(filter(None, [envelope.project]))
            any_changed |= _digest(record) != envelope.body_digest
            if isinstance(data, ContentErased):
                self.erased |= data.bodies
        if any_changed or self.erased:
            self._check_bodies()

    def _check_bodies(self) -> None:
        for number, record in self.records():
            if _digest(record) != self.erased.get(record.envelope.id, record.envelope.body_digest):
                raise _damaged(number, "has a body that does not match its digest")

    def _lines(self) -> Iterator[tuple[int, dict[str, Any]]]:
        self.offset = 0
        with open_source(self._path) as stream:
            for number, line in enumerate(lines_of(stream), 1):
                self.offset += len(line)
                if not is_blank(line):
                    yield number, _parse(number, line)


def _parse(number: int, line: bytes) -> dict[str, Any]:
    """Strictly, since an envelope is stored as it comes, and no command cleans it."""
    try:
        check_length(line)
        check_json(line.decode("latin-1"))
        fields = orjson.loads(line.removeprefix(BOM_UTF8))
    except LimitError as error:
        raise ContinuityError(f"line {number}: {error}, so nothing was imported") from None
    except orjson.JSONDecodeError:
        raise _damaged(number, "is not valid JSON") from None
    if not isinstance(fields, dict):
        raise _damaged(number, "is not an event")
    return fields


def _record(number: int, fields: dict[str, Any]) -> Record:
    try:
        columns = fields | {"facts": orjson.dumps(fields["facts"]).decode()}
        envelope = _ENVELOPE.validate_python(tuple(columns[name] for name in Envelope._fields))
        if envelope.id != event_id(envelope.source_key):
            raise ValueError
        if "salt" not in fields:
            return Record(envelope, None)
        vectors = b64decode(fields["vectors"]) if "vectors" in fields else None
        return Record(envelope, Body(bytes.fromhex(fields["salt"]), orjson.dumps(fields["body"]).decode(), vectors))
    except (KeyError, TypeError, ValueError):
        raise _damaged(number, "is not an event") from None


def _digest(record: Record) -> str | None:
    return record.body.digest() if record.body else None


def _decode(number: int, record: Record) -> Event:
    # The fault is the file's, and a StoreError would blame the store.
    try:
        payload_type(record.envelope)
    except StoreError as error:
        raise ContinuityError(str(error)) from None
    try:
        return decode(record)
    except StoreError:
        raise _damaged(number, f"is not a {record.envelope.type} event") from None


def _damaged(number: int, problem: str) -> ContinuityError:
    return ContinuityError(f"line {number} {problem}, so nothing was imported; export it again")
