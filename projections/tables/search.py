"""The search index: for each turn and each handoff section, its terms and a small record to rank it by."""

import sqlite3
import struct
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from zlib import crc32

from continuity.analysis.text.nested_values import values_in
from continuity.analysis.text.terms import terms
from continuity.events.envelope import Envelope, Event
from continuity.events.types import (
    HandoffBody,
    HandoffSaved,
    ToolCall,
    TurnBody,
    TurnCorrected,
    TurnExtended,
    TurnRecorded,
)
from continuity.projections.projector import TableProjector
from continuity.projections.tables.handoffs import split_handoff
from continuity.projections.tables.search_lists import (
    LISTS_SCHEMA,
    POSTINGS_SCHEMA,
    SECTIONS,
    TURNS,
    append_postings,
    append_records,
    id_key,
)
from continuity.projections.tables.search_sketches import append_sketches
from continuity.projections.tables.turns import TurnEvent, timed_calls

# A document's record: each field with its `struct` code.
RECORD_FIELDS = {
    "position": "q",
    "time": "q",
    "dated": "q",  # the time that a date in a query is held against
    "key": "q",  # stands for the id of the turn, or of the handoff's version
    "digest": "I",  # equal for equal texts
    "thread": "i",  # a row of search_threads
    "voice": "i",  # a row of search_voices
    "length": "i",  # in terms
    "ordinal": "i",  # of a section in its handoff
    "flags": "i",
}
EXTENDS = 1  # a later version of a turn, which takes its thread, voice and kind from the first
SILENT = 2  # tool calls and no words
ASKS = 4
AMBIENT = 8  # from a timer or the host, and from no party to the conversation
RESULT = 16  # a tool's result: no version of its turn, but terms that the turn has from the time when it arrived
CORRECTS = 32  # a version with a thread, voice and kind of its own, after which no earlier document of its turn counts
WITHDRAWN = 64  # a correction that leaves no turn
MISSED = 128  # its place in its thread is by its time, and not at the end

# Begins a term that stands beside the text: in a turn's tool calls, or in the title of a section's handoff.
ASIDE = " "

_RECORD = struct.Struct("=" + "".join(RECORD_FIELDS.values()))


def tool_text(tool: ToolCall) -> str:
    return "\n".join(filter(None, (_call_text(tool), tool.output)))


class SearchProjector(TableProjector):
    name = "search"
    version = 7
    schema = {
        "search_lists": (LISTS_SCHEMA,),
        "search_postings": (POSTINGS_SCHEMA,),
        # A thread is one agent's run of turns within a session and a segment, or one handoff.
        "search_threads": (
            "CREATE TABLE search_threads (id INTEGER PRIMARY KEY, project TEXT, family TEXT, name TEXT)",
            "CREATE INDEX search_threads_by_name ON search_threads (project, family, name)",
        ),
        "search_voices": (
            "CREATE TABLE search_voices (id INTEGER PRIMARY KEY, role TEXT, speaker TEXT)",
            "CREATE INDEX search_voices_by_name ON search_voices (role, speaker)",
        ),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        batch = _Batch(db)
        for envelope, data, _ in events:
            if type(data) is TurnRecorded and data.body:
                batch.add_turn(envelope, data, data.body)
            elif type(data) is TurnExtended and data.body:
                batch.add_extension(envelope, data, data.body)
            elif type(data) is TurnCorrected and (data.body or data.withdrawn):
                batch.add_turn(envelope, data, data.body or TurnBody(content=""))
            elif type(data) is HandoffSaved and data.body:
                batch.add_handoff(envelope, data, data.body)
        batch.write()
        append_sketches(db, events)


class _Batch:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._documents: defaultdict[str, list[tuple[bytes, list[str]]]] = defaultdict(list)  # record, terms
        self._thread = cache(partial(_row_id, db, "search_threads", ("project", "family", "name")))
        self._voice = cache(partial(_row_id, db, "search_voices", ("role", "speaker")))

    def add_turn(self, envelope: Envelope, turn: TurnRecorded | TurnCorrected, body: TurnBody) -> None:
        ambient = turn.kind in ("heartbeat", "notice")
        name = f"{envelope.segment} {envelope.session} {turn.agent} {ambient}"
        thread = self._thread(envelope.project, envelope.family, name)
        role = "assistant" if turn.agent else turn.role  # whoever prompts a subagent is not the person
        calls, results = _calls_and_results(turn) if body.tools else ("", [])
        voice = self._voice(role, body.speaker)
        if isinstance(turn, TurnRecorded):
            first, flags, since = envelope.id, MISSED * turn.missed, None
        else:
            first, flags, since = turn.turn, EXTENDS | CORRECTS | WITHDRAWN * turn.withdrawn, turn.blocks_at
        self._add_version(envelope, first, body, calls, (thread, voice), flags | AMBIENT * ambient, since)
        self._add_results(envelope, first, results)

    def add_extension(self, envelope: Envelope, extension: TurnExtended, body: TurnBody) -> None:
        if extension.results_only:
            results = [(at or envelope.occurred_at, tool.output or "") for tool, at in timed_calls(extension)]
        else:
            calls, results = _calls_and_results(extension)
            self._add_version(envelope, extension.turn, body, calls, (0, 0), EXTENDS, extension.blocks_at)
        self._add_results(envelope, extension.turn, results)

    def _add_version(
        self,
        envelope: Envelope,
        turn: str,
        body: TurnBody,
        calls: str,
        whose: tuple[int, int],
        flags: int,
        since: int | None = None,
    ) -> None:
        """`whose` is its thread and its voice."""
        text = f"{body.about}\n{body.content}" if body.about else body.content
        found = terms(text)
        length = len(found)
        if "?" in body.content or "？" in body.content:
            flags |= ASKS
        if body.tools:
            found += _aside(calls)
            if not text.strip():
                text, flags = calls, flags | SILENT
        time = envelope.occurred_at
        record = _RECORD.pack(
            envelope.position, since or time, time, id_key(turn), crc32(text.encode()), *whose, length, 0, flags
        )
        self._documents[TURNS].append((record, found))

    def _add_results(self, envelope: Envelope, turn: str, results: Sequence[tuple[int, str]]) -> None:
        for at, output in results:
            if output:
                fields = (envelope.position, at, at, id_key(turn), crc32(output.encode()), 0, 0, 0, 0, EXTENDS | RESULT)
                self._documents[TURNS].append((_RECORD.pack(*fields), _aside(output)))

    def add_handoff(self, envelope: Envelope, saved: HandoffSaved, body: HandoffBody) -> None:
        parsed, sections = split_handoff(envelope.position, body)
        thread = self._thread(envelope.project, envelope.family, envelope.id)
        shared = (envelope.position, envelope.occurred_at, saved.written_at, id_key(envelope.id))
        title = _aside(f"{parsed.title} {parsed.entity or ''}")
        for section in sections:
            found = terms(f"{section.heading}\n{section.text}")
            record = _RECORD.pack(*shared, int(section.digest[:8], 16), thread, 0, len(found), section.ordinal, 0)
            self._documents[SECTIONS].append((record, found + title))

    def write(self) -> None:
        for corpus, documents in self._documents.items():
            first = append_records(self._db, corpus, [record for record, _ in documents])
            append_postings(self._db, corpus, first, [found for _, found in documents])


def _calls_and_results(turn: TurnEvent) -> tuple[str, list[tuple[int, str]]]:
    """All that was known at the turn's time, and each result that came later, with its time."""
    calls = list(timed_calls(turn))
    known = "\n".join(_call_text(tool) if at else tool_text(tool) for tool, at in calls)
    return known, [(at, tool.output or "") for tool, at in calls if at]


def _call_text(tool: ToolCall) -> str:
    return " ".join((tool.name, *map(str, values_in(tool.input))))


def _row_id(db: sqlite3.Connection, table: str, columns: Sequence[str], *values: str | None) -> int:
    row = db.execute(f"SELECT id FROM {table} WHERE {' AND '.join(f'{each} IS ?' for each in columns)}", values)
    if known := row.fetchone():
        return int(known[0])
    return db.execute(f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})", values).lastrowid or 0


def _aside(text: str) -> list[str]:
    return [ASIDE + term for term in set(terms(text))]
