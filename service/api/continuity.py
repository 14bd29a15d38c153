"""The public class."""

import os
from collections.abc import Callable
from copy import copy
from typing import Self

from continuity.api.auditing import Auditing
from continuity.api.importing import Importing
from continuity.api.lattices import Lattices
from continuity.api.maintenance.doctor import Diagnosing
from continuity.api.maintenance.export import Exporting
from continuity.api.maintenance.replay import Replaying
from continuity.api.maintenance.verify import Protecting
from continuity.api.recalling import Recalling
from continuity.api.recording import Recording
from continuity.api.restoring import Restoring
from continuity.api.store import Store
from continuity.events.errors import StoreError
from continuity.projections.view import Hidden
from continuity.queries.scope import Scope


class Continuity(
    Recording, Diagnosing, Importing, Restoring, Recalling, Lattices, Auditing, Replaying, Protecting, Exporting
):
    """One store of agent history. Threads may share an instance, and processes a home."""

    def __init__(self, home: str | os.PathLike[str] | None = None, **settings: object) -> None:
        self._store = Store(home, settings)
        self._finish_erasure()
        self._start_background()

    def close(self) -> None:
        """Write the changed files and let go of the store."""
        if self._store.closed:
            return
        try:
            self._stop_background()
            self.flush()
        except StoreError as error:
            # All that was acknowledged is in the log, and the next flush writes the files.
            self._store.diagnostics.log("warning", "files_not_written", cause=str(error))
        finally:
            self._store.close()

    def _hiding(self, hide: Callable[[Scope], Hidden]) -> Self:
        """A handle for a reader who must not see all. It lasts as long as this one, and is not closed itself."""
        handle = copy(self)
        handle._store = self._store.hiding(hide)
        return handle

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
