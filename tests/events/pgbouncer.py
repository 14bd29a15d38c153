"""A real PgBouncer on a free loopback port, before the tests' cluster."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from benchmarks.postgres_cluster import PASSWORD


@contextmanager
def pgbouncer(cluster, url, **settings):
    """Yield the URL that leads to the same database through it."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `apt-get install pgbouncer`")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    users, config = cluster.folder / f"users{port}", cluster.folder / f"pgbouncer{port}.ini"
    settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
    settings |= {"auth_type": "scram-sha-256", "auth_file": users}
    lines = ["[databases]", f"* = host=127.0.0.1 port={cluster.port}", "[pgbouncer]"]
    config.write_text("\n".join([*lines, *(f"{name} = {value}" for name, value in settings.items()), ""]))
    users.write_text(f'"keeper" "{PASSWORD}"\n')
    for path in (users, config):
        path.chmod(0o644)
    with subprocess.Popen([program, config], env={}, cwd=cluster.folder, **cluster.account) as process:
        try:
            while not _listens(port):
                assert process.poll() is None, "PgBouncer did not start"
                time.sleep(0.02)
            yield url.replace(f":{cluster.port}/", f":{port}/")
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
