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
    HandoffSaved,
    ToolCall,
    TurnBody,
    TurnCorrected,
    TurnExtended,
    TurnRecorded,
)
from continuity.projections.projector import Erased, TableProjector
from continuity.projections.tables.handoffs import split_handoff
from continuity.projections.tables.search_lists import (
    LISTS_SCHEMA,
    POSTINGS_SCHEMA,
    SECTIONS,
    SPAN_EVENTS,
    TURNS,
    Entry,
    append_documents,
    delete_span,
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
    "voice": "i",  # stands for the role and the speaker, as search_voices lists them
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
    version = 8
    schema = {
        "search_lists": (LISTS_SCHEMA,),
        "search_postings": (POSTINGS_SCHEMA,),
        # A thread is one agent's run of turns within a session and a segment, or one handoff.
        "search_threads": (
            "CREATE TABLE search_threads (id INTEGER PRIMARY KEY, project TEXT, family TEXT, name TEXT)",
            "CREATE INDEX search_threads_by_name ON search_threads (project, family, name)",
        ),
        "search_voices": (
            """CREATE TABLE search_voices (id INTEGER, span INTEGER, role TEXT, speaker TEXT,
                PRIMARY KEY (id, span)) WITHOUT ROWID""",
        ),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        batch = _Batch(db)
        for envelope, data, _ in events:
            if type(data) is TurnRecorded or type(data) is TurnCorrected:
                batch.add_turn(envelope, data)
            elif type(data) is TurnExtended and data.body:
                batch.add_extension(envelope, data, data.body)
            elif type(data) is HandoffSaved:
                batch.add_handoff(envelope, data)
        batch.write()
        append_sketches(db, events)

    def redo(self, db: sqlite3.Connection, erased: Erased) -> None:
        for span in {envelope.position // SPAN_EVENTS for envelope in erased.envelopes}:
            delete_span(db, span)
            db.execute("DELETE FROM search_voices WHERE span = ?", (span,))
            for events in erased.batches(range(span * SPAN_EVENTS, (span + 1) * SPAN_EVENTS)):
                self.apply(db, events)


class _Batch:
    """A thread has its row even if all its text is erased, so that an erasure renumbers none."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._documents: defaultdict[str, list[Entry]] = defaultdict(list)
        self._thread = cache(partial(_thread_id, db))
        self._voice = cache(partial(_voice_id, db))

    def add_turn(self, envelope: Envelope, turn: TurnRecorded | TurnCorrected) -> None:
        ambient = turn.kind in ("heartbeat", "notice")
        name = f"{envelope.segment} {envelope.session} {turn.agent} {ambient}"
        thread = self._thread(envelope.project, envelope.family, name)
        if isinstance(turn, TurnRecorded):
            first, flags, since = envelope.id, MISSED * turn.missed, None
        else:
            first, flags, since = turn.turn, EXTENDS | CORRECTS | WITHDRAWN * turn.withdrawn, turn.blocks_at
        if not (turn.body or flags & WITHDRAWN):
            return
        body = turn.body or TurnBody(content="")
        role = "assistant" if turn.agent else turn.role  # whoever prompts a subagent is not the person
        calls, results = _calls_and_results(turn) if body.tools else ("", [])
        voice = self._voice(envelope.position // SPAN_EVENTS, role, body.speaker)
        self._add_version(envelope, first, body, calls, (thread, voice), flags | AMBIENT * ambient, since)
        if results:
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
        self._documents[TURNS].append(Entry(envelope.position, record, found))

    def _add_results(self, envelope: Envelope, turn: str, results: Sequence[tuple[int, str]]) -> None:
        for at, output in results:
            if output:
                fields = (envelope.position, at, at, id_key(turn), crc32(output.encode()), 0, 0, 0, 0, EXTENDS | RESULT)
                self._documents[TURNS].append(Entry(envelope.position, _RECORD.pack(*fields), _aside(output)))

    def add_handoff(self, envelope: Envelope, saved: HandoffSaved) -> None:
        thread = self._thread(envelope.project, envelope.family, envelope.id)
        if saved.body is None:
            return
        parsed, sections = split_handoff(envelope.position, saved.body)
        shared = (envelope.position, envelope.occurred_at, saved.written_at, id_key(envelope.id))
        title = _aside(f"{parsed.title} {parsed.entity or ''}")
        for section in sections:
            found = terms(f"{section.heading}\n{section.text}")
            record = _RECORD.pack(*shared, int(section.digest[:8], 16), thread, 0, len(found), section.ordinal, 0)
            self._documents[SECTIONS].append(Entry(envelope.position, record, found + title))

    def write(self) -> None:
        for corpus, documents in self._documents.items():
            append_documents(self._db, corpus, documents)


def _calls_and_results(turn: TurnEvent) -> tuple[str, list[tuple[int, str]]]:
    """All that was known at the turn's time, and each result that came later, with its time."""
    calls = list(timed_calls(turn))
    known = "\n".join(_call_text(tool) if at else tool_text(tool) for tool, at in calls)
    return known, [(at, tool.output or "") for tool, at in calls if at]


def _call_text(tool: ToolCall) -> str:
    return " ".join((tool.name, *map(str, values_in(tool.input))))


def _thread_id(db: sqlite3.Connection, *thread: str | None) -> int:
    known = db.execute("SELECT id FROM search_threads WHERE project IS ? AND family IS ? AND name = ?", thread)
    if row := known.fetchone():
        return int(row[0])
    return db.execute("INSERT INTO search_threads VALUES (NULL, ?, ?, ?)", thread).lastrowid or 0


def _voice_id(db: sqlite3.Connection, span: int, role: str, speaker: str | None) -> int:
    voice = crc32(f"{role} {speaker or ''}".encode()) >> 1
    db.execute("INSERT OR IGNORE INTO search_voices VALUES (?, ?, ?, ?)", (voice, span, role, speaker))
    return voice


def _aside(text: str) -> list[str]:
    return [ASIDE + term for term in set(terms(text))]
