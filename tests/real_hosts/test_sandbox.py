import os
import socket
import sys
from pathlib import Path

import pytest

from tests.real_hosts.harness.sandbox import Sandbox


@pytest.fixture
def sandbox(tmp_path):
    with Sandbox(tmp_path) as opened:
        yield opened


def test_loopback_is_the_only_interface_and_there_is_no_route_out(sandbox):
    assert [line.split()[0] for line in sandbox.run("ip", "-brief", "link", "show", "up").stdout.splitlines()] == ["lo"]
    routes = sandbox.run("ip", "route", "show", "table", "all").stdout.splitlines()
    assert routes
    assert all(" dev lo " in route for route in routes)


def test_nothing_of_the_caller_s_environment_gets_in(tmp_path, monkeypatch):
    monkeypatch.setenv("A_KEY_OF_THE_DEVELOPER", "made up")
    with Sandbox(tmp_path) as sandbox:
        seen = dict(line.split("=", 1) for line in sandbox.run("env").stdout.splitlines())
    assert "A_KEY_OF_THE_DEVELOPER" not in seen
    assert seen == sandbox.environment
    assert Path(seen["HOME"]).parent == Path(seen["TMPDIR"]).parent == tmp_path


def test_a_program_inside_reaches_the_listener_that_the_tests_hold(sandbox):
    address = sandbox.listener.getsockname()
    sandbox.run(sys.executable, "-c", f"import socket; socket.create_connection({address}).sendall(b'hello')")
    connection, _ = sandbox.listener.accept()
    with connection:
        assert connection.recv(5, socket.MSG_WAITALL) == b"hello"


def test_closing_ends_a_daemon_and_spares_another_sandbox(sandbox, tmp_path_factory):
    daemon = ["sh", "-c", "setsid sleep 600 >/dev/null 2>&1 & echo $!"]
    spared = int(sandbox.run(*daemon).stdout)
    with Sandbox(tmp_path_factory.mktemp("closed")) as closed:
        ended = int(closed.run(*daemon).stdout)
        assert ended in closed.processes()
        assert os.getpid() not in closed.processes()
    assert not Path(f"/proc/{ended}/cwd").exists()
    assert spared in sandbox.processes()
