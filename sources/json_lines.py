"""Reads JSON lines as hosts write them and as people save them: compressed, in UTF-16, with damaged bytes."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import orjson

from continuity.analysis.decoding import decode, encoding_of

Record = dict[str, Any]

MAX_LINE = 128 << 20

_ZSTD = b"\x28\xb5\x2f\xfd"
_GZIP = b"\x1f\x8b"
_PATIENCE = 500
_START = 16_384
_BUFFER = 1 << 18


class _LongLine(bytes):
    """Stands in for a line that is too long to hold, and has its length."""

    length = 0

    def __len__(self) -> int:
        return self.length


def open_source(path: Path) -> AbstractContextManager[IO[bytes]]:
    """For reading only, and unpacked if need be. Every failure to read is an OSError."""
    return unpacked(io.FileIO(path))


@contextmanager
def unpacked(raw: io.RawIOBase | io.BytesIO) -> Iterator[IO[bytes]]:
    with io.BufferedReader(cast(io.RawIOBase, raw), _BUFFER) as file:
        start = file.peek(4)[:4]
        if not start.startswith((_ZSTD, _GZIP)):
            yield file
            return
        import zstandard

        try:
            if start.startswith(_GZIP):
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file))
            else:
                reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                yield io.BufferedReader(cast(io.RawIOBase, reader), _BUFFER)
        except (zstandard.ZstdError, zlib.error, EOFError) as error:
            raise OSError(f"the archive is damaged: {error}") from None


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
    while line := readline(MAX_LINE):
        length = len(line)
        if length >= MAX_LINE:
            while not line.endswith(b"\n") and (line := readline(_BUFFER)):
                length += len(line)
            line = too_long(length)
        yield line


def is_plain(path: Path) -> bool:
    """Whether the lengths of its lines add up to offsets in the file."""
    with path.open("rb") as file:
        start = file.read(_START)
    return not start.startswith((_ZSTD, _GZIP)) and not odd_encoding(start)


def is_blank(line: bytes) -> bool:
    return not line.strip(b" \t\r\n\0\xef\xbb\xbf")


def parse_line(line: bytes) -> Record:
    if isinstance(line, _LongLine):
        raise ValueError(f"{len(line) >> 20:,} MB is over the limit of {MAX_LINE >> 20} MB for a line")
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        record = _parse_leniently(line)
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")
    return record


def records_of(path: Path) -> Iterator[tuple[Record, int]]:
    """The readable records, each with the offset of its end. It gives up after a long run of other lines."""
    end, patience = 0, _PATIENCE
    with open_source(path) as stream:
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
        with suppress(ValueError, RecursionError):
            return json.loads(value)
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
        # A crash can leave a run of NULs before the next line that is written.
        return json.loads(_decoded(line.lstrip(b"\0")), strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not valid JSON ({error.msg.removesuffix(' at').lower()} at column {error.pos + 1})"
        ) from None
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _decoded(line: bytes) -> str:
    try:
        return line.decode("utf-8-sig")
    except UnicodeDecodeError:
        return decode(line.replace(b"\0", b"\\u0000"))
