"""Reads JSON lines as hosts write them and as people save them: compressed, in UTF-16, with damaged bytes."""

import codecs
import io
import json
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import orjson

from continuity.analysis.text.decoding import decode_text
from continuity.analysis.text.documents import (
    MAX_DOCUMENT,
    MAX_VALUES,
    LimitError,
    check_size,
    exhaustion_as_limit,
    parse_json,
    read_whole,
)
from continuity.sources.parsing.archives import SIGNATURES, Allowance, unpacked

Record = dict[str, Any]

MAX_LINE = MAX_DOCUMENT

_PATIENCE = 500
_START = 16_384
_BUFFER = 1 << 18
_TAIL_LINES = 10_000


class _LongLine(bytes):
    """Stands in for a line that is too long to hold, and has its length."""

    length = 0

    def __len__(self) -> int:
        return self.length


def open_source(path: Path) -> AbstractContextManager[IO[bytes]]:
    """For reading only, and unpacked if need be. A failure to read is an OSError, or an archive's LimitError."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError("not a regular file")  # a pipe or a device may never end
    return unpacked(io.FileIO(path), Allowance(status.st_size))


def read_source(path: Path, limit: int = MAX_DOCUMENT) -> str:
    """The text of a file that is one document."""
    with open_source(path) as stream:
        return decode_text(read_whole(stream, limit))


def lines_of(stream: IO[bytes], offset: int = 0) -> Iterator[bytes]:
    """Each line with its line end. `offset` must be 0 unless the file `is_plain`."""
    return chain.from_iterable(arrivals(stream, offset))


def arrivals(stream: IO[bytes], offset: int = 0) -> Iterator[list[bytes]]:
    """The lines that each read completes, so that none of them waits for more to come down a pipe."""
    chunks = iter(partial(cast(io.BufferedReader, stream).read1, _BUFFER), b"")
    if encoding := odd_encoding(cast(io.BufferedReader, stream).peek(_START)[:_START]):
        return _bounded_lines(_as_utf8(chunks, encoding))
    if offset:
        stream.seek(offset)
    return _bounded_lines(chunks)


def _as_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)
    for chunk in chunks:
        yield decoder.decode(chunk).encode()
    yield decoder.decode(b"", final=True).encode()


def _bounded_lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    pieces: list[bytes] = []  # of the unfinished line, up to the limit
    length = 0
    for chunk in filter(None, chunks):
        lines = io.BytesIO(chunk).readlines()
        rest = b"" if chunk.endswith(b"\n") else lines.pop()
        if lines and length:
            lines[0] = _joined([*pieces, lines[0]], length + len(lines[0]))
            pieces, length = [], 0
        length += len(rest)
        if rest and length < MAX_LINE:
            pieces.append(rest)
        yield lines
    if length:
        pieces = [_joined(pieces, length)]
        yield pieces


def _joined(pieces: list[bytes], length: int) -> bytes:
    if length < MAX_LINE:
        return b"".join(pieces)
    line = _LongLine(b"?\n")
    line.length = length
    return line


def is_plain(path: Path) -> bool:
    """Whether the lengths of its lines add up to offsets in the file."""
    with path.open("rb") as file:
        start = file.read(_START)
    return not start.startswith(SIGNATURES) and not odd_encoding(start)


def is_blank(line: bytes) -> bool:
    return not line.strip(b" \t\r\n\0\xef\xbb\xbf")


def check_length(line: bytes) -> None:
    if isinstance(line, _LongLine):
        raise LimitError(f"{len(line) >> 20:,} MB is over the limit of {MAX_LINE >> 20} MB for a line")


def parse_line(line: bytes) -> Record:
    check_length(line)
    try:
        # orjson reserves twelve times a line's length. A short line cannot hold too many values.
        record = orjson.loads(line) if len(line) <= MAX_VALUES else _parse_leniently(line)
    except orjson.JSONDecodeError:
        record = _parse_leniently(line)
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")
    return record


def records_of(path: Path) -> Iterator[tuple[Record, int]]:
    """The readable records, each with the offset of its end. It gives up after a long run of other lines."""
    end, patience = 0, _PATIENCE
    with open_source(path) as stream, suppress(LimitError):  # which is reported when the file is read through
        for line in lines_of(stream):
            end += len(line)
            try:
                record = parse_line(line)
            except ValueError:
                patience -= 1
                if not patience:
                    return
            else:
                patience = _PATIENCE
                yield record, end


def records_from_end(path: Path, most_bytes: int = MAX_LINE) -> Iterator[Record]:
    """The readable records near the end of a plain file, last first. It reads further back only on demand."""
    with path.open("rb") as file:
        size = file.seek(0, io.SEEK_END)
        most_bytes = min(most_bytes, size)
        length, seen, is_all = _START, 0, False
        while not is_all:
            length = min(length, most_bytes)
            file.seek(size - length)
            lines = file.read(length).rsplit(b"\n", _TAIL_LINES)
            is_all = length == most_bytes or len(lines) > _TAIL_LINES
            # The first may be only the end of a line, which the next round reads whole.
            for line in lines[::-1][seen : None if is_all else -1]:
                with suppress(ValueError):
                    yield parse_line(line)
            length, seen = 4 * length, len(lines) - 1


def parsed_if_json(value: object) -> object:
    """Hosts often keep JSON inside a string."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            return parse_json(value)
    return value


def odd_encoding(start: bytes) -> str | None:
    """The encoding of a file whose lines do not end in the byte of a line feed."""
    if b"\n" not in start and b"}\r{" in start:
        return "utf-8-sig"
    encoding = json.detect_encoding(start)
    return None if encoding.startswith("utf-8") or start.startswith(bytes(4)) else encoding  # a crash can leave NULs


def _parse_leniently(line: bytes) -> object:
    """The standard parser takes half a surrogate pair and a raw NUL, which the commands then clean."""
    try:
        with exhaustion_as_limit():
            # A crash can leave a run of NULs before the next line that is written.
            return parse_json(_decoded(line.lstrip(b"\0")), strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not valid JSON ({error.msg.removesuffix(' at').lower()} at column {error.pos + 1})"
        ) from None


def _decoded(line: bytes) -> str:
    with suppress(UnicodeDecodeError):  # every line of a file that is no JSON comes here, too many for the detector
        return line.decode("utf-8-sig")
    check_size(len(line) + 5 * line.count(0), MAX_LINE)
    return decode_text(line.replace(b"\0", b"\\u0000"))
