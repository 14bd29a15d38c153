import os
import socket
import stat
import time

import httpx
import pytest

from benchmarks.server_process import serving


def get(server, path, **headers):
    return httpx.get(server.url + path, headers=server.authorization | headers, timeout=60, trust_env=False)


def test_it_listens_on_loopback_with_a_private_token_that_outlives_it(home):
    with serving(home, embedder="none") as first:
        assert first.url.startswith("http://127.0.0.1:")
        assert get(first, "/v1/segments").json() == []
    assert (home / "token").read_text().strip() == first.token
    assert len(first.token) >= 40
    assert os.name == "nt" or stat.S_IMODE((home / "token").stat().st_mode) == 0o600

    (home / "token").write_bytes(f"\ufeff{first.token}\r\n".encode())  # as an editor may save it
    with serving(home, embedder="none") as second:
        assert second.token == first.token


def test_the_environments_token_and_another_name_are_honoured(home):
    with serving(home, "--allow-host", "Memory.example:8443", embedder="none", token="a+b/c&d#e=") as server:
        assert server.token == "a+b/c&d#e="
        assert get(server, "/v1/segments", Host="memory.example", Origin="https://memory.example").status_code == 200
    assert not (home / "token").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM to catch")
def test_sigterm_writes_the_files_and_exits_cleanly(home):
    with serving(home, embedder="none") as server:
        note = {"markdown": "# Tides\n\n## WORK\nCharted them."}
        httpx.post(f"{server.url}/v1/handoffs", json=note, headers=server.authorization, timeout=60, trust_env=False)
    assert server.process.returncode == 0
    assert list(home.rglob("HANDOFF_S1.md"))


def test_a_port_in_use_is_one_clear_line(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        [line] = cli("serve", "--port", port, status=1).stderr.splitlines()
    assert f"port {port} is in use" in line and "--port" in line


def test_a_token_that_fits_no_header_is_one_clear_line(cli, monkeypatch):
    monkeypatch.setenv("CONTINUITY_TOKEN", "two words")
    [line] = cli("serve", "--port", 0, status=1).stderr.splitlines()
    assert "CONTINUITY_TOKEN" in line and "two words" not in line


def test_a_backlog_and_a_lone_last_turn_are_analysed_unasked(home, memory):
    def wait_until_analysed(turns):
        deadline = time.monotonic() + 240
        while memory.status().events.get("turn_analyzed") != turns:
            assert time.monotonic() < deadline, memory.status()
            time.sleep(0.2)

    memory.record_turn("s", "user", "This was recorded before the server started.")
    with serving(home) as server:  # with the default, real model
        wait_until_analysed(1)
        turn = {"session_id": "s", "role": "assistant", "content": "And this came over HTTP."}
        httpx.post(f"{server.url}/v1/turns", json=turn, headers=server.authorization, timeout=60, trust_env=False)
        wait_until_analysed(2)
