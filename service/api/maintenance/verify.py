"""Forgetting, verifying and backing up."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.api.forgetting.report import Forgetting, report_on
from continuity.api.forgetting.sweep import sweep, sweep_is_due
from continuity.api.forgetting.target import ForgetRequest
from continuity.api.store import Methods
from continuity.commands.maintenance.erasure import Erasure
from continuity.commands.maintenance.verify import BrokenChainError, Chain
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.sqlite_log import SqliteLog
from continuity.events.times import Timestamp
from continuity.events.types import Model
from continuity.projections.engine.table_runner import Progress


class Verification(Model):
    ok: bool
    events: int  # how many are sound, counted from the first
    head: str  # the hash of the last of those
    bad_position: int | None
    problems: list[str]


class Backup(Model):
    path: str
    events: int
    head: str


class Protecting(Methods):
    if TYPE_CHECKING:

        def _take_in_spool(self) -> None: ...

    def forget(
        self,
        text: str | None = None,
        *,
        turn: str | None = None,
        handoff: str | None = None,
        session_id: str | None = None,
        family: str | None = None,
        project: str | None = None,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        dry_run: bool = False,
        secrets: bool = False,
    ) -> Forgetting:
        """Erase what fits all that is given, with all that derives from it. With `text` or `secrets`, only those go."""
        request = ForgetRequest.of(
            text=text,
            turn=turn,
            handoff=handoff,
            session_id=session_id,
            family=family,
            project=project,
            since=since,
            until=until,
            secrets=secrets,
        )
        return self._forget(request, lambda preview: not dry_run)

    def verify(
        self, head: str | None = None, *, repair: bool = False, progress: Progress | None = None
    ) -> Verification:
        """Check the chain, the bodies and the projections, and that the log still holds an earlier `head`.

        `repair` rebuilds whatever differs from the events. It never changes an event.
        """
        wanted = None if head is None else _head_hash(head)
        log = self._store.log
        chain, total = Chain(log), log.tip().position
        holds_head = not wanted or chain.tip.hash.startswith(wanted)
        bad_position = None
        try:
            for page in chain.pages():
                holds_head = holds_head or any(record.envelope.hash.startswith(wanted or "") for record in page)
                if progress:
                    progress(min(chain.tip.position, total), total)
        except BrokenChainError as error:
            bad_position, problems = error.position, [str(error)]
        else:
            problems = [] if holds_head else ["no event has the given head hash: the log was shortened or rewritten"]
            problems += self._derived_problems(chain, repair, progress)
        return Verification(
            ok=not problems,
            events=chain.tip.position,
            head=chain.tip.hash,
            bad_position=bad_position,
            problems=problems,
        )

    def backup(self, destination: str | os.PathLike[str], *, progress: Progress | None = None) -> Backup:
        """Copy the log, checked and consistent, into a new home, or to a new file whose name ends in `.db`."""
        from continuity.api.maintenance.backup import copy_log

        path = Path(destination).expanduser().absolute()
        if path.resolve().is_relative_to(self._store.home.resolve()):
            raise ContinuityError(f"{path} is inside the home; choose a place that would outlive it")
        tip = copy_log(self._store.log, path if path.suffix.lower() == ".db" else path / "log.db", progress)
        return Backup(path=str(path), events=tip.position, head=tip.hash)

    def _forget(self, request: ForgetRequest, confirm: Callable[[Forgetting], bool]) -> Forgetting:
        store = self._store
        self._take_in_spool()  # what a hook has only noted would come in after the erasure
        erasure = Erasure(store.log, store.ask(request.target))
        erasure.catch_up()
        preview = report_on(erasure, store.log, pending=sweep_is_due(store))
        if not confirm(preview):
            return preview
        self._take_in_spool()
        return self._erase(erasure)

    def _erase(self, erasure: Erasure) -> Forgetting:
        event = self._store.writer.erase(erasure)
        if erasure.met_altered_body:  # the projections may hold what it was before
            self._store.views.discard()
        done = report_on(erasure, None, pending=not self._sweep(patient=True, thorough=True))
        try:
            self._store.files.flush()  # here, so that the rebuild does not fall to the next hook
        except StoreError as error:
            self._store.diagnostics.log("warning", "files_not_written", cause=str(error))
        return done.model_copy(update={"position": event.position if event else None})

    def _finish_erasure(self) -> None:
        """Now, and whenever the views meet one that another process or machine has made."""
        self._store.views.after_erasure = self._finish_erasure
        self._sweep(patient=False)

    def _sweep(self, *, patient: bool, thorough: bool = False) -> bool:
        try:
            return sweep(self._store, patient=patient, thorough=thorough)
        except StoreError as error:
            self._store.diagnostics.log("warning", "erasure_pending", cause=str(error))
            return False

    def _derived_problems(self, chain: Chain, repair: bool, progress: Progress | None) -> list[str]:
        from continuity.projections.engine.check import differences

        store = self._store
        if isinstance(store.log, SqliteLog) and (damage := store.log.file_damage()):
            return [f"log.db is damaged ({damage}), but not its events; `continuity backup` makes a sound copy"]
        wrong_heads = store.writer.wrong_heads(chain, repair=repair)
        store.files.note_missing()  # a replay that was killed leaves files missing, and any flush brings them back
        found = differences(store.log, store.views, store.files, progress)
        if repair and found:
            store.views.discard()
            found = differences(store.log, store.views, store.files, progress)
        problems = [f"{projector}: {output} {problem}" for projector, output, problem in found]
        if wrong_heads and not repair:
            problems.append(f"{len(wrong_heads):,} of the log's head rows differ from its events")
        problems = [f"{problem}; `continuity verify --repair` rebuilds it" for problem in problems]
        if not self._sweep(patient=True):
            problems.append("an erasure is pending; close the programs that are reading the store")
        return problems


def _head_hash(given: str) -> str:
    if not isinstance(given, str) or not re.fullmatch(r"[0-9a-f]{16,64}", digits := given.strip().lower()):
        raise ContinuityError("head: expected the hash that `verify` printed, or at least its first 16 digits")
    return digits
