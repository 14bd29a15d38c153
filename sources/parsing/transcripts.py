"""Runs a format's parser over a file of JSON lines, from its start or from where the last import stopped."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, Protocol

from continuity.analysis.text.documents import LimitError, limit_met
from continuity.commands.command import Command
from continuity.events.errors import ContinuityError, StoreError, UnknownNameError
from continuity.sources.parsing.json_lines import Record, is_blank, is_plain, lines_of, open_source, parse_line
from continuity.sources.reader import Found, Item, ResumePoint, Resumption, Skipped, Source

UNFINISHED = "the last line is unfinished, and will be read once it is whole"

_CHECKPOINT_BYTES = 2 << 20


class NeedsHistoryError(Exception):
    """A parser that was resumed has met a record that refers to the part it did not see."""


class Parser(Protocol):
    """It is built from a source and, to resume, a state that it once gave in `resume_here`."""

    commands: list[Command]  # what is ready; the caller empties it
    # Set where reading can resume at the record just fed: the number of commands before it, and a state.
    resume_here: tuple[int, Any] | None

    def feed(self, record: Record) -> None:
        """Raises ValueError or ContinuityError for a record that it cannot read."""

    def finish(self) -> None:
        """Deliver the turn that is open."""

    def end(self) -> None:
        """The file ends here, for now: deliver also what waited for a later record."""


def unknown(what: str, name: object) -> UnknownNameError:
    return UnknownNameError(f"unknown {what} {name!r:.40}")


def feed(parser: Parser, record: Record) -> Skipped | None:
    """Give the parser a record, and return why it could not be read, if so. The caller fills in the place."""
    try:
        parser.feed(record)
    except StoreError:
        raise
    except (ValueError, ContinuityError) as error:
        return Skipped("", str(error), is_unknown=isinstance(error, UnknownNameError))
    except (RecursionError, MemoryError) as error:
        return Skipped("", str(limit_met(error)))
    except (TypeError, AttributeError, KeyError):
        return Skipped("", "a field is missing or has an unexpected type")
    return None


def take_found(parser: Parser, place: str) -> list[Found]:
    found = [Found(command, place) for command in parser.commands]
    parser.commands.clear()
    return found


def read_transcript(source: Source, make_parser: Callable[[Source, Any], Parser]) -> Iterator[Item]:
    resumption: Resumption | None = source.resume
    offset, found, skipped, (number, state) = resumption or (0, 0, 0, (0, None))
    parser = make_parser(source, state)
    plain = is_plain(source.path)
    next_checkpoint = offset + _CHECKPOINT_BYTES
    with open_source(source.path) as stream:
        for line in _lines_within_limits(stream, offset):
            if isinstance(line, LimitError):
                yield Skipped(f"from line {number + 1}", f"{line}; unpack it first")
                break
            parser.resume_here = None
            try:
                fault = _feed_line(parser, line)
            except NeedsHistoryError:
                parser.finish()
                yield from take_found(parser, f"line {number}")
                parser = _caught_up(source, make_parser(source, None), offset)
                fault = _feed_line(parser, line)
            if parser.resume_here and offset and plain and not fault:
                commands_before, state = parser.resume_here
                resumption = Resumption(offset, found + commands_before, skipped, (number, state))
            number += 1
            offset += len(line)
            if parser.commands:
                found += len(parser.commands)
                yield from take_found(parser, f"line {number}")
            if fault:
                skipped += 1
                yield fault._replace(place=f"line {number}")
            if offset >= next_checkpoint:
                next_checkpoint = offset + _CHECKPOINT_BYTES
                yield ResumePoint(offset, resumption)
    parser.end()
    yield from take_found(parser, f"line {number}")
    yield ResumePoint(offset, resumption)


def _lines_within_limits(stream: IO[bytes], offset: int) -> Iterator[bytes | LimitError]:
    """An archive's limit comes as its last line, so that the turn which is still open is kept."""
    try:
        yield from lines_of(stream, offset)
    except LimitError as error:
        yield error


def _feed_line(parser: Parser, line: bytes) -> Skipped | None:
    if line.isspace():
        return None
    try:
        record = parse_line(line)
    except ValueError as error:
        if is_blank(line):
            return None
        return Skipped("", str(error) if line.endswith(b"\n") or isinstance(error, LimitError) else UNFINISHED)
    return feed(parser, record)


def _caught_up(source: Source, parser: Parser, end: int) -> Parser:
    """Show a fresh parser the lines before `end`, whose commands are in the log already."""
    with open_source(source.path) as stream:
        for line in lines_of(stream):
            end -= len(line)
            if end < 0:
                break
            with suppress(ValueError):
                feed(parser, parse_line(line))
            parser.commands.clear()
    parser.resume_here = None
    return parser
