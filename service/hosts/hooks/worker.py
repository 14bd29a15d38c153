"""The process that a hook wakes: it imports what is due, analyses it, writes the files and exits."""

import os
import sys
import time
from typing import TYPE_CHECKING

from continuity.capture.fault_log import Faults
from continuity.capture.spool import Spool
from continuity.events.errors import ContinuityError, StoreError
from continuity.hosts.hooks.start_worker import FOR_HISTORY, take_worker_lock

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess

# A host may call its hook before the last reply is on disk, so the transcripts get a second look this much later.
_SETTLING_SECONDS = 0.5
_SLICE_SECONDS = 1.0
_NICENESS = 10
_BACKLOG_TURNS = 100


def main(home: str, *, for_history: bool = False) -> None:
    os.chdir(home)  # the project's folder may be deleted meanwhile, and Windows would refuse that
    while (lock := take_worker_lock(home)) is not None:
        try:
            _work(home, for_history)
        except Exception as error:
            Faults(home).writes_fail("worker", error)
            return
        finally:
            os.close(lock)
        # A hook that found the lock taken has woken nobody.
        if not Spool(home).waiting():
            return


def _work(home: str, for_history: bool) -> None:
    from continuity.api.continuity import Continuity
    from continuity.api.door_access import DoorAccess
    from continuity.queries.lattice.pending import pending_analyses

    spool = Spool(home)
    with Continuity(home, background=False) as memory:
        access = DoorAccess(memory)
        analysing = access.model_name is not None
        while True:
            last_call = max((note.at for note in spool.waiting().values()), default=0)
            _catch_up(access)
            time.sleep(min(max(last_call + _SETTLING_SECONDS - time.time(), 0), _SETTLING_SECONDS))
            _catch_up(access)
            _mend(access, spool)
            if analysing and (for_history or access.ask(pending_analyses) > _BACKLOG_TURNS):
                _give_way()
            analysing = analysing and _analyse(access, spool)
            if not spool.waiting():
                break
        memory.flush()
    spool.prune()


def _catch_up(access: "DoorAccess") -> None:
    """The tables keep pace with a long import, so that a session that starts meanwhile has little to do."""
    intake, finished = access.intake(), False
    while not finished:
        intake.extend(_SLICE_SECONDS)
        finished = intake.take_all()
        access.catch_up()


def _mend(access: "DoorAccess", spool: Spool) -> None:
    """After an upgrade this may take minutes, so new notes are taken in meanwhile."""
    try:
        if faults := access.mend_known_files(lambda: _catch_up(access) if spool.waiting() else access.catch_up()):
            raise ContinuityError(faults[0])
    except StoreError:
        raise
    except Exception as error:
        Faults(access.home).log("mending", error)


def _give_way() -> None:
    """Not for a few new turns: on a busy machine, capture would crawl too, and hooks would wait for its locks."""
    if sys.platform != "win32":
        os.nice(max(_NICENESS - os.nice(0), 0))


def _analyse(access: "DoorAccess", spool: Spool) -> bool:
    """It gives way to each new note. False if the model cannot be had, which holds up no capture."""
    try:
        if problem := access.analyze_while(lambda: not spool.waiting()):
            raise ContinuityError(problem)
    except StoreError:
        raise
    except Exception as error:
        Faults(access.home).log("analysis", error)
        return False
    return True


if __name__ == "__main__":
    main(sys.argv[1], for_history=FOR_HISTORY in sys.argv[2:])
