"""Reads JSON lines as hosts write them and as people save them: compressed, in UTF-16, with damaged bytes."""

import gzip
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import orjson

from continuity.analysis.decoding import decode, encoding_of

Record = dict[str, Any]

_ZSTD = b"\x28\xb5\x2f\xfd"
_GZIP = b"\x1f\x8b"
_BUFFER = 1 << 18


@contextmanager
def open_source(path: Path) -> Iterator[IO[bytes]]:
    """For reading only, and unpacked if need be. Every failure to read is an OSError."""
    with io.BufferedReader(io.FileIO(path), _BUFFER) as file:
        if not file.peek(4).startswith((_ZSTD, _GZIP)):
            yield file
            return
        import zlib

        import zstandard

        try:
            if file.peek(4).startswith(_GZIP):
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file))
            else:
                unpacked = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                yield io.BufferedReader(cast(io.RawIOBase, unpacked), _BUFFER)
        except (zstandard.ZstdError, zlib.error, EOFError) as error:
            raise OSError(f"the archive is damaged: {error}") from None


def lines_of(stream: IO[bytes], offset: int = 0) -> Iterator[bytes]:
    """Each line with its line end. `offset` must be 0 unless the file `is_plain`."""
    encoding = wide_encoding(cast(io.BufferedReader, stream).peek(256)[:256])
    if encoding:
        return (line.encode() for line in io.TextIOWrapper(stream, encoding, "replace"))
    if offset:
        stream.seek(offset)
    return iter(stream)


def is_plain(path: Path) -> bool:
    """Whether the lengths of its lines add up to offsets in the file."""
    with path.open("rb") as file:
        start = file.read(256)
    return not start.startswith((_ZSTD, _GZIP)) and not wide_encoding(start)


def is_blank(line: bytes) -> bool:
    return not line.strip(b" \t\r\n\0\xef\xbb\xbf")


def parse_line(line: bytes) -> Record:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        record = _parse_leniently(line)
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")
    return record


def records_of(path: Path, patience: int) -> Iterator[tuple[Record, int]]:
    """The readable records, each with the offset of its end. It gives up after `patience` bytes of other lines."""
    end = 0
    with open_source(path) as stream:
        for line in lines_of(stream):
            end += len(line)
            try:
                yield parse_line(line), end
            except ValueError:
                patience -= len(line) + 1000  # so that a file of short lines is given up early too
                if patience < 0:
                    return


def parsed_if_json(value: object) -> object:
    """Hosts often keep JSON inside a string."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def wide_encoding(start: bytes) -> str | None:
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
