"""Continuity's own JSON lines: on each, the fields of `record_turn`."""

from collections import Counter
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from continuity.analysis.text.documents import check_fields
from continuity.commands.command import Command
from continuity.commands.projects.exclusion import ExcludedError
from continuity.commands.projects.project import DEFAULT_PROJECT
from continuity.commands.turns.arguments import turn_command
from continuity.commands.turns.record import RecordTurn
from continuity.sources.parsing.json_lines import Record
from continuity.sources.parsing.transcripts import NeedsHistoryError, read_transcript
from continuity.sources.parsing.turn_builder import storable
from continuity.sources.reader import Glance, Item, Preview, Reader, Source, fields_of, time_of

_REQUIRED = ("session_id", "role", "content")


def command_of(fields: Record, zone: tzinfo, *, relative: bool = True) -> RecordTurn:
    if isinstance(tools := fields.get("tools"), list):
        check_fields(sum(len(fields_of(tool)) or 1 for tool in tools), "fields in a turn's tools")
    return turn_command(fields, zone, relative=relative)


def _recognise(preview: Preview) -> Glance | None:
    for record in preview.records:
        if "type" not in record and sum(name in record for name in _REQUIRED) > 1:
            return Glance(time_of(record.get("timestamp")))
    return None


class _TurnLines:
    def __init__(self, source: Source, state: Any) -> None:
        self.commands: list[Command] = []
        self.resume_here: tuple[int, Any] | None = None
        self._source = source
        self._resumed = state is not None
        self._openings: dict[str, str] = {}
        self._repeats = Counter[str]()

    def feed(self, record: Record) -> None:
        fields = dict(record)
        if self._source.projects.named:
            fields["project"] = self._source.projects.named.key
        if self._source.projects.excludes_keys([str(fields.get("project") or DEFAULT_PROJECT)]):
            raise ExcludedError
        content = record.get("content")
        if isinstance(content, str) and content.strip() != (kept := storable(content)):
            fields["content"] = kept
            if not kept and not record.get("tools"):
                return
        if record.get("turn_id") is None:
            fields["turn_id"] = self._key_of(record)
        self.commands.append(command_of(fields, self._source.lifecycle.zone, relative=False))
        self.resume_here = 0, True

    def finish(self) -> None:
        pass

    def end(self) -> None:
        pass

    def _key_of(self, record: Record) -> str:
        """The same line gets the same key in a file that has grown, moved or been mended, and a repeat its own."""
        if self._resumed:
            raise NeedsHistoryError
        session_id, at = str(record.get("session_id")), time_of(record.get("timestamp"))
        line = ascii((session_id, str(record.get("role")).lower(), record.get("content"), at))
        if at is None:
            # With no time to tell them apart, equal words in two files are told apart by how the files begin.
            line += self._openings.setdefault(session_id, self._source.state.digest(line))
        digest = self._source.state.digest(line)
        self._repeats[digest] += 1
        return f"{digest}.{self._repeats[digest]}"


def _read(source: Source) -> Iterator[Item]:
    return read_transcript(source, _TurnLines)


TURN_LINES = Reader("turns", _recognise, _read)
