"""Another program's settings file: changed in memory, then replaced whole, in the encoding that it had."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from continuity.analysis.text.documents import LimitError, read_file
from continuity.events.atomic_file import atomic_file
from continuity.events.errors import ContinuityError

_MARK = "\ufeff"


class ConfigFile:
    """`text` is None where there is no file, and setting it to None deletes the file."""

    def __init__(self, path: Path, limit: int) -> None:
        self.path = path
        self._limit = limit
        self._original = self._read()
        data = self._original or b""
        encoding = json.detect_encoding(data)  # it suits TOML too, which also starts with ASCII
        if encoding == "utf-16":  # that codec would write in this machine's byte order
            encoding = "utf-16-le" if data.startswith(b"\xff") else "utf-16-be"
        # Bytes that are not UTF-8 pass through unchanged, whatever they were meant to be.
        self._encoding = encoding if encoding.startswith("utf-16") else "utf-8"
        try:
            text = data.decode(self._encoding, "surrogateescape")
        except UnicodeDecodeError:
            raise ContinuityError(f"{path} is not readable text; repair it and try again") from None
        self._mark = _MARK if text.startswith(_MARK) else ""
        self.text = None if self._original is None else text.removeprefix(_MARK)

    @property
    def changed(self) -> bool:
        return self._content() != self._original

    def require_writable(self) -> None:
        target = self.path.resolve()
        folder = next(each for each in target.parents if each.exists())
        if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise ContinuityError(f"{self.path} is read-only; make it and its folder writable")

    def save(self) -> None:
        if self._read() != self._original:
            raise ContinuityError(f"{self.path} was changed by another program meanwhile; try again")
        content = self._content()
        try:
            if content is None:
                self.path.unlink()
            else:
                _replace(self.path.resolve(), content)  # a link into a dotfiles repository stays a link
        except OSError as error:
            raise ContinuityError(f"cannot write {self.path} ({error.strerror}); check its permissions") from None
        self._original = content

    def _refusal(self, error: LimitError) -> ContinuityError:
        return ContinuityError(f"cannot read {self.path} ({error}); repair it and try again")

    def _content(self) -> bytes | None:
        return None if self.text is None else (self._mark + self.text).encode(self._encoding, "surrogateescape")

    def _read(self) -> bytes | None:
        try:
            return read_file(self.path, self._limit)
        except LimitError as error:
            raise self._refusal(error) from None
        except FileNotFoundError:
            return None
        except OSError as error:
            raise ContinuityError(f"cannot read {self.path} ({error.strerror}); check its permissions") from None


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(path, durable=True) as file:
        file.write(content)
        with suppress(FileNotFoundError):
            shutil.copymode(path, file.name)
