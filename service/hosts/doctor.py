"""All that `continuity doctor` looks at: the wiring and the hooks' spool here, the rest in `Continuity.doctor`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from continuity.api.maintenance.doctor import Check, Diagnosis
from continuity.capture.fault_log import Faults, describe
from continuity.capture.spool import Spool
from continuity.events.errors import ContinuityError
from continuity.hosts.hooks.deadline import with_access
from continuity.hosts.install.checks import check_wiring
from continuity.queries.wording import counted

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

_RETRY_SECONDS = 10
_RECENT_FAULT_SECONDS = 24 * 3600


def diagnose(home: Path) -> Diagnosis:
    wiring = check_wiring(home)
    try:
        access = with_access(str(home), lambda opened: opened)
    except ContinuityError as error:
        return Diagnosis.of([*wiring, *_check_spool(home), Check.of_error("store", "fault", error)])
    with access.memory as memory:
        _retry_failed_writes(access)
        return Diagnosis.of([*wiring, *_check_spool(home), *memory.doctor().checks])


def _retry_failed_writes(access: "DoorAccess") -> None:
    """Only trying them tells whether they still fail."""
    faults = Faults(access.home)
    if faults.why_writes_fail() or Spool(access.home).is_overdue():
        try:
            access.intake(seconds=_RETRY_SECONDS).take_all()
            faults.writes_work()
        except (ContinuityError, OSError) as error:
            faults.writes_fail("doctor", error)


def _check_spool(home: Path) -> Iterator[Check]:
    spool, faults = Spool(home), Faults(home)
    waiting = counted(len({note.session for note in spool.waiting().values()}), "session")
    heard = spool.heard().values()
    if locked := _unwritable_folder(spool):
        yield Check.of("capture", "fault", *locked)
    elif cause := faults.why_writes_fail():
        yield Check.of_error("capture", "fault", f"writes fail, with {waiting} waiting: {cause}")
    elif spool.is_overdue():
        yield Check.of("capture", "warning", f"{waiting} still waiting", "run `continuity doctor` again to go on")
    elif heard or spool.waiting():
        yield Check.of("capture", "ok", f"{counted(len(heard), 'session')} heard from lately, {waiting} waiting")
    else:
        yield Check.of("capture", "ok", "no hook has been heard from lately")
    if line := faults.latest(_RECENT_FAULT_SECONDS):
        yield Check.of("capture", "warning", f"the hooks' last fault: {line}", f"{faults.log_path} has them all")


def _unwritable_folder(spool: Spool) -> tuple[str, str] | None:
    try:
        spool.create()
    except OSError as error:
        return f"hooks cannot leave their notes ({describe(error)})", "make the home a writable folder"
    folders = [spool.folder, *(entry.path for entry in os.scandir(spool.folder))]
    locked = next((folder for folder in folders if not os.access(folder, os.W_OK)), None)
    return (f"hooks cannot write to {locked}", "make it writable") if locked else None
