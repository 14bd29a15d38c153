"""Carries out an erasure: in the log, then on the disk, then in the projected files."""

from continuity.api.forgetting.report import Forgetting, report_on
from continuity.api.forgetting.sweep import try_sweep
from continuity.api.store import Store
from continuity.commands.maintenance.erasure import Erasure
from continuity.events.errors import StoreError


def erase(store: Store, erasure: Erasure) -> Forgetting:
    event = store.writer.erase(erasure)
    if erasure.met_altered_body:  # the projections may hold what it was before
        for each in {store, store.whole}:
            each.views.discard()
    done = report_on(erasure, None, pending=not try_sweep(store, patient=True, thorough=True))
    try:
        store.whole.files.flush()  # here, so that the work does not fall to the next hook
    except StoreError as error:
        store.diagnostics.log("warning", "files_not_written", cause=str(error))
    return done.model_copy(update={"position": event.position if event else None})
