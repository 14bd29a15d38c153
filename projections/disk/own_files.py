"""The list of the projected files that Continuity wrote. It removes or overwrites no other.

A home may be a folder that holds a person's own `handoffs/` or `state/`. A path is listed before its file is written,
and the list outlives `views.db` and `log.db`, so an erasure finds every file whatever became of those.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from continuity.events.atomic_file import unfinished_name
from continuity.events.errors import StoreError
from continuity.events.log import Log
from continuity.projections.disk.atomic import remove_file, write_atomically
from continuity.projections.disk.unlisted_files import unlisted_files

LIST_FILE = ".continuity-files"


class OwnFiles:
    """Paths are relative to the home. Whoever changes the list holds the write lock of `views.db`."""

    def __init__(self, home: Path, log: Log, folders: Collection[str]) -> None:
        self._home = home
        self._log = log
        self._folders = folders
        self._list = home / LIST_FILE
        self._paths: set[str] = set()
        self._read_at: tuple[int, ...] | None = None

    def listed(self) -> set[str]:
        try:
            stamp = self._stamp()
            if stamp != self._read_at:
                self._paths = set(filter(self._is_within, self._list.read_text("ascii", "replace").splitlines()))
                self._read_at = stamp
        except FileNotFoundError:
            self._paths, self._read_at = set(unlisted_files(self._home, self._log)), None
        except OSError as error:
            raise StoreError(f"cannot read {self._list} ({error.strerror}); check its permissions") from None
        return self._paths

    def recognised(self, passed_over: Collection[str] = ()) -> set[str]:
        """Those on the list, and those that it may lack: 0.1.0 can still be running here, and keeps none."""
        # A person's file may stand where one could not be written. Continuity's are closed to others.
        unlisted = unlisted_files(self._home, self._log, passed_over)
        return self.listed().union(path for path in unlisted if self._is_private(path))

    def holds(self, file: Path) -> bool:
        try:
            return file.resolve().relative_to(self._home.resolve()).as_posix() in self.listed()
        except ValueError:
            return False

    def claim(self, paths: Iterable[str], known: Collection[str] = ()) -> set[str]:
        """List those of the paths that are free or `known` to be own, and return all that may be written."""
        listed = self.listed()
        if self._read_at is None:
            self._rewrite(listed)
        if new := [path for path in paths if path not in listed and (path in known or self._is_free(path))]:
            self._append(new)
        return self._paths

    def remove(self, paths: Iterable[str]) -> None:
        listed, gone = self.listed(), set(filter(self._is_within, paths))
        for path in gone:
            remove_file(self._home / path)
        for folder in {PurePosixPath(path).parent for path in gone}:
            for file in (self._home / folder).glob(".*.partial"):
                if f"{folder}/{unfinished_name(file.name)}" in gone:
                    remove_file(file)
            if len(folder.parts) > 1:
                with suppress(OSError):  # it holds other files
                    (self._home / folder).rmdir()
        if gone or self._read_at is None:
            self._rewrite(listed - gone)

    def keep_only(self, paths: set[str]) -> None:
        self.remove(self.recognised(paths) - paths)

    def _is_within(self, path: str) -> bool:
        """The list is a plain file, and may have come with a folder from elsewhere."""
        folder, *rest = path.split("/")
        return folder in self._folders and bool(rest) and all(part.strip(".") and "\\" not in part for part in rest)

    def _is_private(self, path: str) -> bool:
        try:
            return not (self._home / path).lstat().st_mode & 0o077
        except OSError:
            return False

    def _is_free(self, path: str) -> bool:
        try:
            (self._home / path).lstat()
        except OSError as error:
            return not isinstance(error, NotADirectoryError)
        return False

    def _append(self, paths: list[str]) -> None:
        try:
            with self._list.open("ab") as file:
                file.write(b"\n" + _lines(paths))  # the first line end closes one that a full disk cut short
                file.flush()
                os.fsync(file.fileno())
            self._read_at = self._stamp()
        except OSError as error:
            raise StoreError(f"cannot write {self._list} ({error.strerror}); check the home's free space") from None
        self._paths.update(paths)

    def _rewrite(self, paths: set[str]) -> None:
        write_atomically(self._list, _lines(sorted(paths)))
        self._paths, self._read_at = paths, self._stamp()

    def _stamp(self) -> tuple[int, ...]:
        status = self._list.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns


def _lines(paths: Iterable[str]) -> bytes:
    return "".join(f"{path}\n" for path in paths).encode()
