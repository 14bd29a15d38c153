"""The one place that wires the log, the writer and the projections together."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from continuity.api.model_head_start import started_embedder
from continuity.api.open_owners import FOLDER as OWNERS_FOLDER
from continuity.api.open_owners import OpenOwners
from continuity.api.opening import open_log, refuse_taken_names
from continuity.commands.command import Command
from continuity.commands.lifecycle import Lifecycle
from continuity.commands.owners.log import OwnerLog
from continuity.commands.projects.exclusion import UnlessExcluded
from continuity.commands.refold import refold_on_opening
from continuity.commands.scrubbing import Scrubbing, scrubbing
from continuity.commands.state import State
from continuity.commands.writer import Outcome, Writer
from continuity.diagnostics import Diagnostics
from continuity.events.backends.sqlite_file import require_fit_sqlite
from continuity.events.errors import ContinuityError
from continuity.events.log import Log
from continuity.events.owners import Owner
from continuity.events.times import time_zone
from continuity.home import find_home
from continuity.projections.engine.file_runner import FileRunner
from continuity.projections.engine.table_runner import TableRunner
from continuity.projections.registry import file_projectors, table_projectors
from continuity.projections.view import Hidden, View
from continuity.queries.scope import AsOf, Scope
from continuity.settings import Settings
from continuity.sources.projects import Projects

if TYPE_CHECKING:
    from continuity.analysis.models.embedder import Embedder

Answer = TypeVar("Answer")


class Within(NamedTuple):
    """The moment, the project and the family of a read, as the caller gave them."""

    as_of: AsOf = None
    project: str | None = None
    family: str | None = None


class Store:
    """An open home. Commands go in through `record` or `handle`, and queries through `ask`."""

    @classmethod
    def open(cls, given: str | os.PathLike[str] | None, arguments: dict[str, object]) -> "Store":
        home = Path(find_home(given))
        settings = Settings.load(home, arguments)
        time_zone(settings.timezone)  # a bad one is refused before any file is made
        require_fit_sqlite()
        refuse_taken_names(home)
        log = open_log(home, settings)
        refold_on_opening(log)
        return cls(home, settings, log)

    def __init__(
        self, home: Path, settings: Settings, log: Log, whole: "Store | None" = None, owner: Owner | None = None
    ) -> None:
        """An owner's store is wired like any other, on a log that holds only the owner's events."""
        self.home, self.settings, self.log, self.owner = home, settings, log, owner
        self.whole: Store = whole or self
        self.owners: OpenOwners = whole.owners if whole else OpenOwners(self._store_of)
        self.zone = time_zone(self.settings.timezone)
        self.diagnostics = Diagnostics(self.settings.log_level)
        self.lifecycle = Lifecycle(self.settings.idle_minutes, self.settings.daily_hour, self.zone)
        self.writer = Writer(self.log, self.lifecycle)
        renderers = [] if owner else file_projectors(embeddings=self.settings.file_embeddings)
        self.views = TableRunner(self.home, self.log, table_projectors(), renderers)
        self.files = FileRunner(self.views, self._warn_of_taken)
        self.listeners: list[Callable[[Sequence[Outcome]], None]] = []
        self.closed = False
        self._embedder = cache(self._choose_embedder)  # a copy by `hiding` shares the model
        self._excludes = cache(Projects(excluded=self.settings.excluded_projects).excludes_keys)
        self.hide: Callable[[Scope], Hidden] | None = None

    @property
    def embedder(self) -> "Embedder | None":
        return self.whole.embedder if self.owner else self._embedder()

    def _store_of(self, owner: Owner) -> "Store":
        """This store's background thread analyses for the owners too."""
        folder = self.folder_of(owner)
        log = OwnerLog(self.log, self.writer, owner, folder, self._tell_listeners)
        store = Store(folder, self.settings.model_copy(update={"background": False}), log, self, owner)
        store.views.after_erasure = self.views.after_erasure
        return store

    def folder_of(self, owner: Owner) -> Path:
        return self.home / OWNERS_FOLDER / owner.digest

    def _choose_embedder(self) -> "Embedder | None":
        if self.settings.embedder_is_off:
            return None
        if started := started_embedder():
            return started
        from continuity.analysis.models.embedding import choose_embedder

        settings = self.settings
        prefixes = settings.embedder_query_prefix, settings.embedder_passage_prefix
        return choose_embedder(settings.embedder, settings.embedder_url, settings.embedder_api_key, *prefixes)

    def scrubbing(self) -> AbstractContextManager[Scrubbing]:
        """Build a caller's commands within this, so that they follow the setting."""
        return scrubbing(self.settings.scrub_secrets)

    def record(self, commands: Sequence[Command]) -> list[Outcome]:
        """Handle commands that bring in a caller's history, unless that would go to an excluded project."""
        if self.settings.excluded_projects:
            commands = [UnlessExcluded(command=each, excludes=self._excludes) for each in commands]
        return self.handle(commands)

    def handle(self, commands: Sequence[Command]) -> list[Outcome]:
        self._require_open()
        outcomes = self.writer.handle(commands)
        if self.diagnostics.wants("info"):
            for event in (each.envelope for each in outcomes if each.envelope and not each.duplicate):
                keys = {"family": event.family, "segment": event.segment, "session": event.session}
                self.diagnostics.log("info", event.type, position=event.position, **keys)
        self._tell_listeners(outcomes)
        return outcomes

    def _tell_listeners(self, outcomes: Sequence[Outcome]) -> None:
        for listener in self.listeners:
            listener(outcomes)

    def ask(
        self,
        query: Callable[[Scope], Answer],
        as_of: AsOf = None,
        project: str | None = None,
        family: str | None = None,
        *,
        exact: bool = False,
    ) -> Answer:
        """`exact` takes no start of an id for the whole."""
        self._require_open()

        def answer(view: View) -> Answer:
            if self.hide:  # it goes by the present, so that an earlier moment shows no more
                view = replace(view, hidden=self.hide(Scope.at(view, None, self.zone)))
            return query(Scope.at(view, as_of, self.zone).named(project, family, exact=exact))

        return self.views.read(answer)

    def state(self) -> State:
        """The head rows as they are now. Unlike `ask`, this waits for no projection."""
        self._require_open()
        return State(self.log.salt, self.log.head, self.log.find)

    def flush(self) -> None:
        if self.owner:  # the files are those of the whole store
            return
        self.files.note_missing()
        self.files.flush()

    def hiding(self, hide: Callable[[Scope], Hidden]) -> "Store":
        """The same store, whose queries never see what `hide` names."""
        narrowed = copy(self)
        narrowed.hide = hide
        return narrowed

    def close(self) -> None:
        """Close without flushing. An owner's store is shared by its handles, and opens again when it is used."""
        if not self.owner:
            self.closed = True
            self.owners.close()
        self.views.close()
        self.log.close()

    def _warn_of_taken(self, path: Path) -> None:
        self.diagnostics.log("warning", "file_not_written", cause=f"{path} is taken by a file that is not Continuity's")

    def _require_open(self) -> None:
        if self.closed or self.whole.closed:
            raise ContinuityError("this Continuity has been closed; open a new one")
        if self.owner:
            self.owners.note_use(self.owner)
