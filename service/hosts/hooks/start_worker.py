"""Starting the worker, of which a home has one at most."""

# Every hook imports this, so it does without pathlib and typing.
# ruff: noqa: PTH118
import os
import sys

from continuity.capture.spool import Spool

FOR_HISTORY = "--for-history"  # nobody waits for it, so it may take its time


def take_worker_lock(home: str | os.PathLike[str]) -> int | None:
    """A descriptor that holds the lock until it is closed or its process dies. None if the lock is taken."""
    # The filelock package would take longer to import than the whole hook takes to run.
    descriptor = os.open(os.path.join(Spool(home).folder, "worker.lock"), os.O_CREAT | os.O_RDWR, 0o600)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return None
    return descriptor


def wake_worker(home: str, *flags: str) -> None:
    """A running worker needs no waking: it looks at the spool again after it has let go of the lock."""
    Spool(home).create()
    if (lock := take_worker_lock(home)) is None:
        return
    os.close(lock)
    # -P keeps the project's own modules from standing in for those that the worker imports.
    _start_detached([sys.executable, "-P", "-m", "continuity.hosts.hooks.worker", home, *flags])


def _start_detached(command: list[str]) -> None:
    """With none of the hook's pipes, which the host waits on, and outside the process group that the host may kill."""
    if sys.platform != "win32":
        streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
        try:
            os.posix_spawn(command[0], command, os.environ, file_actions=streams, setsid=True)
            return
        except NotImplementedError:  # a Python built against an old C library
            pass
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    quiet = subprocess.DEVNULL
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, creationflags=flags)
