"""The health of the store, the model and the sources."""

import os
import shutil
from collections.abc import Iterable, Iterator
from typing import Literal, Self

from continuity.api.forgetting.sweep import sweep_is_due
from continuity.api.store import Store
from continuity.api.writing.importing import source_lags
from continuity.events import times
from continuity.events.backends.sqlite_log import SqliteLog
from continuity.events.errors import ContinuityError
from continuity.events.types import Model
from continuity.queries.lattice.pending import pending_analyses, turns_of_other_models
from continuity.queries.wording import counted

_LOW_DISK_BYTES = 100 << 20
_BEING_WRITTEN = 10 * times.MINUTE  # a transcript is always somewhat ahead while its agent works

Status = Literal["ok", "warning", "fault"]


class Check(Model):
    name: str
    status: Status
    finding: str
    remedy: str | None = None

    @classmethod
    def of(cls, name: str, status: Status, finding: str, remedy: str | None = None) -> Self:
        return cls(name=name, status=status, finding=finding, remedy=remedy)

    @classmethod
    def of_error(cls, name: str, status: Status, error: object) -> Self:
        """An error is one line: the cause, a semicolon, the remedy."""
        finding, _, remedy = str(error).rpartition("; ")
        if not finding:
            finding, remedy = remedy, "correct that, and run `continuity doctor` again"
        return cls.of(name, status, finding, remedy)


class Diagnosis(Model):
    ok: bool  # no check found a fault
    checks: list[Check]

    @classmethod
    def of(cls, checks: Iterable[Check]) -> Self:
        found = list(checks)
        return cls(ok=all(check.status != "fault" for check in found), checks=found)


def diagnose(store: Store) -> Diagnosis:
    checks: list[Check] = []
    parts = (("store", _check_store), ("model", _check_model), ("sources", _check_lag))
    for name, part in parts[:-1] if store.owner else parts:  # the hosts' files are no owner's
        try:
            checks += part(store)
        except ContinuityError as error:
            checks.append(Check.of_error(name, "fault", error))
    return Diagnosis.of(checks)


def _check_store(store: Store) -> Iterator[Check]:
    store.handle([])
    if isinstance(store.log, SqliteLog):
        if damage := store.log.file_damage():
            raise ContinuityError(f"log.db is damaged ({damage}); `continuity verify` tells what can be saved")
        # SQLite opens a read-only file without a word, and refuses only the first change.
        if locked := next((path for path in store.home.glob("log.db*") if not os.access(path, os.W_OK)), None):
            raise ContinuityError(f"{locked} is read-only; make it writable")
    events = counted(store.ask(lambda scope: scope.view.position), "event")
    where = f"on PostgreSQL, with views in {store.home}" if store.settings.log_url else f"in {store.home}"
    yield Check.of("store", "ok", f"{events} {where}")
    if (free := shutil.disk_usage(store.home).free) < _LOW_DISK_BYTES:
        yield Check.of("store", "warning", f"only {free >> 20} MB are left on its disk", "free some space")
    if sweep_is_due(store):
        yield Check.of("store", "warning", "an erasure is pending", "close the programs that are reading the store")


def _check_model(store: Store) -> Iterator[Check]:
    from continuity.analysis.models.embedder import EmbedderError

    embedder = store.embedder
    if embedder is None:
        yield Check.of("model", "ok", "off, so recall goes by words alone")
        return
    pending = store.ask(pending_analyses)
    try:
        width = len(embedder.embed_query("a test of the model"))
    except EmbedderError as error:
        yield Check.of_error("model", "fault" if pending else "warning", error)
        return
    yield Check.of("model", "ok", f"{embedder.name}, {width} dimensions")
    if pending:
        yield Check.of("model", "warning", f"{counted(pending, 'turn')} not analysed yet", "run `continuity analyze`")
    if others := store.ask(lambda scope: turns_of_other_models(scope.view, embedder.name)):
        line = f"{counted(others, 'turn')} embedded by another model"
        yield Check.of("model", "warning", line, "run `continuity analyze --redo`")


def _check_lag(store: Store) -> Iterator[Check]:
    for lag in source_lags(store):
        name = f"{lag.host} history"
        behind = f"{lag.files_behind:,} of {counted(lag.files, 'file')} ({counted(lag.bytes_behind, 'byte')})"
        if lag.behind_since is None:
            yield Check.of(name, "ok", f"{counted(lag.files, 'file')} in {lag.root}, none behind")
        elif times.now() - lag.behind_since < _BEING_WRITTEN:
            yield Check.of(name, "ok", f"{behind} written in the last minutes and not imported yet")
        else:
            since = f"{times.to_datetime(lag.behind_since, store.zone):%Y-%m-%d %H:%M}"
            yield Check.of(name, "warning", f"{behind} not imported, since {since}", "run `continuity import`")
        if lag.unread_records:
            unread = f"{counted(lag.unread_records, 'record')} broken or of an unknown type"
            remedy = "`continuity import` names the files, and a newer agent-continuity may read them"
            yield Check.of(name, "warning", unread, remedy)
