"""A throwaway PostgreSQL cluster on a free loopback port, made from the installed binaries."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "tulip-Harbour-71"


def find_binaries():
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


class Cluster:
    def __init__(self, binaries, *, synced=False):
        """Without `synced` it outlives a crash of the server but not one of the machine, which is enough for tests."""
        self.binaries = binaries
        self.folder = Path(tempfile.mkdtemp(prefix="continuity-postgres-"))
        self.data = self.folder / "data"
        self._synced = synced
        self._numbers = itertools.count(1)
        self.account = {}
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # PostgreSQL will not run as root
            self.account = {"user": "nobody", "extra_groups": []}
            shutil.chown(self.folder, "nobody")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]

    def __enter__(self):
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        self._run(
            "initdb", "-U", "keeper", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N"
        )
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\n")
            settings.write(f"fsync = {self._synced}\n")
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", "server.log")

    def stop(self):
        """As a crash would: with no checkpoint and no goodbye."""
        self._run("pg_ctl", "stop", "--wait", "--mode", "immediate")

    @contextmanager
    def away(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def url(self, database):
        return f"postgresql://keeper:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        name = f"log{next(self._numbers)}"
        execute(self.url("postgres"), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [self.binaries / program, "-D", self.data, *arguments]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, **self.account)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")


def execute(url, sql):
    """Run SQL as the database's administrator would, and return its rows."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else []
