"""Unpacks gzip and zstd as they are read, up to an amount that is in proportion to the packed size."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from continuity.analysis.text.documents import MAX_DOCUMENT, MAX_VALUES, LimitError

_ZSTD = b"\x28\xb5\x2f\xfd"
_GZIP = b"\x1f\x8b"
SIGNATURES = (_ZSTD, _GZIP)

_BUFFER = 1 << 18
_MAX_WINDOW = 128 << 20
_BASE_BYTES, _BYTES_PER_PACKED_BYTE = 512 << 20, 200
_BASE_LINES = 250_000
_BRACKET_BYTES = 24  # a list or an object takes as long to parse as many bytes of text
_PASSING_OVER = 8  # the rest of an overlong line is never parsed, so it counts this many times less


class Allowance:
    """What may be unpacked from a file of this size. The archives in one database share one."""

    def __init__(self, packed: int) -> None:
        self._most_bytes = _BASE_BYTES + _BYTES_PER_PACKED_BYTE * packed
        self._most_lines = _BASE_LINES + packed
        self._bytes = self._lines = 0

    def spend(self, size: int, lines: int) -> None:
        self._bytes += size
        self._lines += lines

    def check(self) -> None:
        if self._bytes > self._most_bytes:
            raise LimitError(f"it unpacks to over the limit of {self._most_bytes >> 20:,} MB for a file of its size")
        if self._lines > self._most_lines:
            raise LimitError(f"it unpacks to over the limit of {self._most_lines:,} lines for a file of its size")


class _Metered(io.RawIOBase):
    def __init__(self, reader: Any, allowance: Allowance) -> None:
        self._reader = reader
        self._allowance = allowance
        self._since_line_end = self._brackets_in_line = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._allowance.check()
        data = self._reader.read1(min(len(buffer), _BUFFER))
        lines = sum(data.count(end) for end in (b"\n", b"\r") if end in data)
        self._since_line_end = 0 if lines else self._since_line_end + len(data)
        self._allowance.spend(self._cost(data), lines)
        buffer[: len(data)] = data
        return len(data)

    def _cost(self, data: bytes) -> int:
        if self._since_line_end > MAX_DOCUMENT:
            return len(data) // _PASSING_OVER
        # More than this in one line are counted and not parsed.
        brackets = min(data.count(b"[") + data.count(b"{"), MAX_VALUES - self._brackets_in_line)
        self._brackets_in_line = self._brackets_in_line + brackets if self._since_line_end else 0
        return len(data) + _BRACKET_BYTES * brackets


@contextmanager
def unpacked(raw: io.RawIOBase | io.BytesIO, allowance: Allowance) -> Iterator[IO[bytes]]:
    """What is not an archive is read as it is. Reading raises OSError, or LimitError past the allowance."""
    with io.BufferedReader(cast(io.RawIOBase, raw), _BUFFER) as file:
        start = file.peek(4)[:4]
        if not start.startswith(SIGNATURES):
            yield file
            return
        import zstandard

        reader = (
            gzip.GzipFile(fileobj=file)
            if start.startswith(_GZIP)
            else zstandard.ZstdDecompressor(max_window_size=_MAX_WINDOW).stream_reader(file, read_across_frames=True)
        )
        try:
            yield io.BufferedReader(_Metered(reader, allowance), _BUFFER)
        except (zstandard.ZstdError, zlib.error, EOFError) as error:
            if "too much memory" in str(error):
                raise OSError(f"its zstd window is over the limit of {_MAX_WINDOW >> 20} MB; unpack it first") from None
            raise OSError(f"the archive is damaged: {error}") from None
