"""Takes erased text off the disk, once the erasure is in the log.

The home notes the last erasure that it has been swept for. So a sweep that was cut short is done again at the next
open, and so is one for an erasure that another machine wrote to a shared log.
"""

from continuity.analysis.text.cleaning import clean
from continuity.api.open_owners import FOLDER as OWNERS_FOLDER
from continuity.api.store import Store
from continuity.commands.state import State
from continuity.events.envelope import Envelope, facts_of
from continuity.events.errors import StoreError
from continuity.events.log import Selection
from continuity.events.owners import Owner
from continuity.events.types import ContentErased
from continuity.projections.disk.atomic import write_atomically
from continuity.projections.disk.leftovers import remove_restore_output, remove_scratch_folders

_NOTE = ".continuity-swept"
_PATIENT_ATTEMPTS = 6


def sweep_is_due(store: Store) -> bool:
    return _unswept_erasure(store.whole) is not None


def sweep_after_erasures(store: Store) -> None:
    """Now, and whenever the tables meet an erasure that another process or machine has made."""
    store.views.after_erasure = lambda: sweep_after_erasures(store)
    try_sweep(store, patient=False)


def try_sweep(store: Store, *, patient: bool, thorough: bool = False) -> bool:
    """False while the disk may still hold erased text. Only a patient sweep waits for readers or another sweep."""
    try:
        return _sweep_if_due(store.whole, patient, thorough)
    except StoreError as error:
        store.diagnostics.log("warning", "erasure_pending", cause=str(error))
        return False


def _sweep_if_due(store: Store, patient: bool, thorough: bool) -> bool:
    if not sweep_is_due(store):
        # Tables that were dropped with another log may still be on the disk.
        return not thorough or any(store.views.purge() for _ in range(_PATIENT_ATTEMPTS))
    from filelock import FileLock, Timeout

    try:
        with FileLock(store.home / ".continuity-sweep.lock", timeout=300 if patient else 0, mode=0o600):
            erasure = _unswept_erasure(store)
            return erasure is None or _sweep(store, erasure, _PATIENT_ATTEMPTS if patient else 1)
    except Timeout:
        return False
    except OSError as error:
        raise StoreError(f"cannot write to {store.home} ({error.strerror}); check its space and permissions") from None


def _sweep(store: Store, erasure: Envelope, attempts: int) -> bool:
    from concurrent.futures import ThreadPoolExecutor

    store.views.discard_before(erasure.position)
    purged = [_sweep_owner(store.owners.store_of(owner), attempts) for owner in _unswept_owners(store)]
    with ThreadPoolExecutor() as beside:
        log_purged = beside.submit(any, (store.log.purge() for _ in range(attempts)))
        purged += [any(store.views.purge(rewrite=True) for _ in range(attempts)), log_purged.result()]
    # These go last, since a reader that the purge has waited for may just have written one.
    remove_restore_output(store.home)
    remove_scratch_folders(store.home)
    if all(purged):
        write_atomically(store.home / _NOTE, erasure.id.encode())
    return all(purged)


def _sweep_owner(store: Store, attempts: int) -> bool:
    try:
        store.views.discard()
        purged = any(store.views.purge() for _ in range(attempts))
        remove_restore_output(store.home)
        remove_scratch_folders(store.home)
        return purged
    finally:
        store.close()


def _unswept_owners(store: Store) -> set[Owner]:
    """Those that have tables in this home, and an event that was erased since the last sweep."""
    if not (store.home / OWNERS_FOLDER).is_dir():
        return set()
    swept = store.log.find(_last_swept(store))
    erasures = store.log.scan(Selection(types=[ContentErased.type], after=swept.position if swept else 0))
    erased = (store.log.find(each) for envelope, _ in erasures for each in facts_of(envelope)["bodies"])
    owners = {Owner.of_key(envelope.project) for envelope in erased if envelope}
    return {owner for owner in owners if owner and store.folder_of(owner).is_dir()}


def _last_swept(store: Store) -> str:
    try:
        return clean((store.home / _NOTE).read_text(errors="replace"))
    except OSError:
        return ""


def _unswept_erasure(store: Store) -> Envelope | None:
    # The salt is for digests, and none is made here.
    last = State("", store.log.head).log_head.last_erasure
    return None if last is None or last == _last_swept(store) else store.log.find(last)
