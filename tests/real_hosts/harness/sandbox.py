"""Where a host runs: an empty environment, a scratch home, and a network namespace that has loopback alone."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from tests.real_hosts.harness.waiting import PATIENCE, wait_for

_SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_HOLDER = Path(__file__).with_name("namespace_holder.py")


class Sandbox:
    def __init__(self, folder, user_namespace=None):
        """Only root can make a network namespace outside a user namespace, so by default others get one too."""
        if user_namespace is None:
            user_namespace = os.geteuid() != 0
        self.folder = folder
        self.home, self.programs = folder / "home", folder / "bin"
        for made in (self.home, self.programs, folder / "tmp"):
            made.mkdir()
        self.environment = {
            "PATH": f"{self.programs}:{_SYSTEM_PATH}",
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "OTEL_SDK_DISABLED": "true",
            "ORT_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        self._link, theirs = socket.socketpair()
        with theirs:
            as_user = ["--map-root-user"] if user_namespace else []
            command = ["unshare", *as_user, "--net", sys.executable, "-I", _HOLDER]
            self._holder = subprocess.Popen(command, stdin=theirs, env=self.environment, start_new_session=True)
        self.listener = self.listen()
        self._namespace = _namespace_of(self._holder.pid)
        # Closing ends every process in this namespace, so it must never be the machine's own.
        assert self._namespace not in (None, _namespace_of(os.getpid()))
        as_user = ["--user", "--preserve-credentials"] if user_namespace else []
        self._enter = [shutil.which("nsenter"), "--target", str(self._holder.pid), *as_user, "--net"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        wait_for(self._end_processes, "the sandbox's processes to end")
        self._holder.wait()
        self._link.close()
        self.listener.close()

    def listen(self):
        """A new socket that listens in the namespace."""
        handed = []
        with suppress(ConnectionError):
            self._link.send(b"?")
            _, handed, _, _ = socket.recv_fds(self._link, 16, 1)
        if not handed:
            raise RuntimeError("could not make a network namespace; it takes `ip`, and root or user namespaces")
        listener = socket.socket(fileno=handed[0])
        listener.set_inheritable(False)
        return listener

    def add_program(self, name, path):
        """Puts a program first on the PATH, ahead of any that the machine has under that name."""
        (self.programs / name).unlink(missing_ok=True)
        (self.programs / name).symlink_to(path)

    def write(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text)

    def run(self, *command, cwd=None, variables=None, stdin="", check=True):
        done = subprocess.run(
            [*self._enter, *map(str, command)],
            cwd=cwd or self.home,
            env=self.environment | (variables or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
            start_new_session=True,
        )
        if check and done.returncode:
            raise RuntimeError(f"{command} exited with {done.returncode}\n{done.stdout}\n{done.stderr}")
        return done

    def start(self, *command, cwd, variables):
        """A process that takes lines on stdin, and the file that gets all it prints."""
        printed = self.folder / f"{command[0]}-{uuid4().hex[:6]}.log"
        with printed.open("wb") as file:
            process = subprocess.Popen(
                [*self._enter, *map(str, command)],
                cwd=cwd,
                env=self.environment | variables,
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
                bufsize=0,
                start_new_session=True,
            )
        return process, printed

    def processes(self):
        """The ids of all that was started here, also of daemons that have left their parents."""
        ids = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
        return [pid for pid in ids if _namespace_of(pid) == self._namespace]

    def _end_processes(self):
        """True once none was left. A process may start another before it is ended."""
        running = self.processes()
        for pid in running:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not running


def _namespace_of(pid):
    try:
        return Path(f"/proc/{pid}/ns/net").readlink()
    except OSError:  # it has ended, or is somebody else's
        return None
