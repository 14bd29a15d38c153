"""Hooks while the log's server is down, or takes connections and never answers."""

import socket

from benchmarks.postgres_cluster import PASSWORD
from tests.disk import files_holding
from tests.service.hosts.agents import settle, wait_until, worker_is_running


def test_turns_made_while_the_server_is_down_arrive_once_when_it_is_back(
    home, claude, recorded, cluster, postgres_url, monkeypatch
):
    monkeypatch.setenv("CONTINUITY_LOG_URL", postgres_url)
    tab = claude()
    tab.exchange("Lower the ramp.", "Lowered.")
    settle(home)
    with cluster.away():
        tab.exchange("Board the lorries.", "Aboard.")
        wait_until(lambda: not worker_is_running(home), "the worker to give up")
        [warning] = claude().start().splitlines()
        wait_until(lambda: not worker_is_running(home), "the worker to give up")
    assert "cannot connect to the log" in warning
    assert PASSWORD not in warning
    assert files_holding(home, PASSWORD) == []

    tab.exchange("Cast off.", "Under way.")
    assert recorded().status().turns == 6


def test_a_server_that_never_answers_holds_up_no_hook(home, claude, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        # A hook that waited for this connection would outlast the limit that `run_hook` gives it.
        url = f"postgresql://keeper@127.0.0.1:{silent.getsockname()[1]}/log?connect_timeout=100"
        monkeypatch.setenv("CONTINUITY_LOG_URL", url)
        tab = claude()
        assert tab.start() is None
        tab.exchange("Lower the ramp.", "Lowered.")
