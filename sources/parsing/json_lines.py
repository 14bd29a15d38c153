"""Reads JSON lines as hosts write them and as people save them: compressed, in UTF-16, with damaged bytes."""

import io
import json
import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO, Any, cast

import orjson

from continuity.analysis.text.decoding import decode_text, encoding_of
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
    if encoding := odd_encoding(cast(io.BufferedReader, stream).peek(_START)[:_START]):
        text = io.TextIOWrapper(stream, encoding, "replace")
        return _bounded_lines(lambda limit: text.readline(limit).encode())
    if offset:
        stream.seek(offset)
    return _bounded_lines(stream.readline)


def too_long(length: int) -> bytes:
    line = _LongLine(b"?\n")
    line.length = length
    return line


def _bounded_lines(readline: Callable[[int], bytes]) -> Iterator[bytes]:
    while line := readline(_BUFFER):
        yield line if line.endswith(b"\n") else _whole_line(line, readline)


def _whole_line(piece: bytes, readline: Callable[[int], bytes]) -> bytes:
    pieces, length = [piece], len(piece)
    while not piece.endswith(b"\n") and (piece := readline(_BUFFER)):
        length += len(piece)
        if length < MAX_LINE:
            pieces.append(piece)
    return b"".join(pieces) if length < MAX_LINE else too_long(length)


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
    if not start.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff", b"{\0", b"\0{")):
        return None
    encoding = encoding_of(start)
    return encoding if encoding.startswith(("utf-16", "utf-32")) else None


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
    with suppress(UnicodeDecodeError):
        return line.decode("utf-8-sig")
    check_size(len(line) + 5 * line.count(0), MAX_LINE)
    return decode_text(line.replace(b"\0", b"\\u0000"))
