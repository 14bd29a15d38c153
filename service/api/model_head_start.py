"""Loads the default model on another core while a command's process is still importing the rest."""

import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.analysis.models.default import DEFAULT_MODEL
from continuity.analysis.telemetry import load_onnxruntime
from continuity.events.errors import ContinuityError
from continuity.home import find_home
from continuity.settings_file import read_plainly

if TYPE_CHECKING:
    from continuity.analysis.models.embedder import Embedder

_MODEL_SETTINGS = ("embedder", "embedder_url", "embedder_query_prefix", "embedder_passage_prefix")


class _Loading(threading.Thread):
    def __init__(self) -> None:
        """Imports stay in the caller's thread. In this one, each would wait many times for the interpreter's lock."""
        from continuity.analysis.models.embedding import choose_embedder

        super().__init__()
        load_onnxruntime()
        self.embedder = choose_embedder()

    def run(self) -> None:
        from continuity.analysis.models.embedder import EmbedderError

        with suppress(EmbedderError):
            self.embedder.embed_query("")


_started: list[_Loading] = []


def start_loading_model(given_home: str | None) -> None:
    """It goes by a glance at the home. Whatever is wrong there is reported when the store is opened."""
    with suppress(ContinuityError, OSError, sqlite3.Error):
        home = find_home(given_home)
        if not read_plainly(home, _MODEL_SETTINGS) and _has_vectors(Path(home, "views.db")):
            _started.append(loading := _Loading())
            loading.start()


def started_embedder() -> "Embedder | None":
    if not _started:
        return None
    (loading := _started.pop()).join()
    return loading.embedder


def _has_vectors(views: Path) -> bool:
    with closing(sqlite3.connect(f"{views.absolute().as_uri()}?mode=rw", uri=True, timeout=0)) as db:
        latest = db.execute("SELECT model FROM turn_vectors ORDER BY position DESC LIMIT 1").fetchone()
    return bool(latest == (DEFAULT_MODEL,))
