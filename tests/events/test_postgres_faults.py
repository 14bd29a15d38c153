"""Lost connections, restarts, bad settings, and a password that must stay out of sight."""

import socket
import subprocess
import sys
import threading
import traceback
from contextlib import closing

import pytest

from benchmarks.postgres_cluster import PASSWORD, execute
from continuity import Continuity, ContinuityError
from continuity.events.log import Selection
from tests.events.relay import Relay

pytest.importorskip("psycopg", reason="needs the `postgres` extra")

COMMIT = b"COMMIT\0"  # with the end of the statement, as BEGIN says READ COMMITTED


@pytest.fixture
def relay(cluster):
    with closing(Relay(cluster.port)) as started:
        yield started


@pytest.fixture
def relayed(home, cluster, postgres_url, relay):
    url = postgres_url.replace(f":{cluster.port}/", f":{relay.port}/") + "?sslmode=disable"
    with Continuity(home, log_url=url) as memory:
        memory.record_turn("s", "user", "first")
        yield memory


def turn_positions(memory):
    return [each.envelope.position for each in memory._store.log.scan(Selection(types=["turn_recorded"]))]


def refusal(home, url):
    with pytest.raises(ContinuityError) as caught:
        Continuity(home, log_url=url)
    assert "\n" not in str(caught.value)
    assert "Harbour" not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


@pytest.mark.parametrize(
    ("statement", "delivered"),
    [(b"BEGIN", True), (b"second", False), (b"second", True), (COMMIT, False), (COMMIT, True)],
)
def test_a_connection_lost_during_a_write_neither_loses_nor_doubles_the_turn(relayed, relay, statement, delivered):
    relay.cut_at(statement, delivered=delivered)
    receipt = relayed.record_turn("s", "assistant", "second")
    assert relay.cuts == 1
    assert not receipt.duplicate
    assert turn_positions(relayed)[1:] == [receipt.position]


@pytest.mark.parametrize("delivered", [False, True])
def test_a_restart_mid_commit_neither_loses_nor_doubles_the_turn(cluster, relayed, relay, delivered):
    restart = threading.Timer(0.3, cluster.start)
    relay.cut_at(COMMIT, delivered=delivered, then=lambda: (cluster.stop(), restart.start()))
    receipt = relayed.record_turn("s", "assistant", "second")
    restart.join()
    assert not receipt.duplicate
    assert turn_positions(relayed)[1:] == [receipt.position]


def test_another_writers_event_is_not_taken_for_the_lost_commit(tmp_path, postgres_url, relayed, relay):
    with Continuity(tmp_path / "other", log_url=postgres_url) as other:
        rival = threading.Thread(target=other.record_turn, args=("s", "user", "rival"))
        relay.cut_at(COMMIT, delivered=False, then=lambda: (rival.start(), rival.join(0.3)))
        receipt = relayed.record_turn("s", "assistant", "second")
        rival.join()
    assert len(turn_positions(relayed)) == 3
    assert "second" in relayed._store.log.at(receipt.position).body.content


def test_a_commit_of_unknown_outcome_says_so_and_can_be_repeated(cluster, relayed, relay, monkeypatch):
    monkeypatch.setattr("continuity.events.backends.postgres_connection.RESTART_SECONDS", 0.2)
    relay.cut_at(COMMIT, delivered=True, then=cluster.stop)
    try:
        with pytest.raises(ContinuityError, match="may have been stored"):
            relayed.record_turn("s", "assistant", "second", turn_id="t2")
        with pytest.raises(ContinuityError, match="cannot connect"):
            relayed.segments()
    finally:
        cluster.start()
    assert relayed.record_turn("s", "assistant", "second", turn_id="t2").duplicate
    assert len(turn_positions(relayed)) == 2


WRITER = """
import sys
from continuity import Continuity
with Continuity(sys.argv[1], log_url=sys.argv[2], daily_hour=-1) as memory:
    for number in range(150):
        if number == 1:
            input()  # until all have connected
        receipt = memory.record_turn(sys.argv[1], "user", "no turn_id, so only the product can tell a repeat")
        print(receipt.position, receipt.duplicate, flush=True)
"""


def test_writer_processes_ride_out_a_crash_of_the_server(cluster, home, tmp_path, postgres_url):
    commands = [[sys.executable, "-c", WRITER, tmp_path / name, postgres_url] for name in "abc"]
    writers = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for command in commands
    ]
    lines = [writer.stdout.readline() for writer in writers]
    for writer in writers:
        writer.stdin.write(b"\n")
    lines += [writer.stdout.readline() for writer in writers]
    cluster.stop()
    cluster.start()
    for writer in writers:
        lines += writer.communicate()[0].splitlines()
    receipts = [line.split() for line in lines]
    assert [duplicate for _, duplicate in receipts] == [b"False"] * 450
    with Continuity(home, log_url=postgres_url) as memory:
        assert turn_positions(memory) == sorted(int(position) for position, _ in receipts)
        assert memory.verify().problems == []


def test_a_read_goes_on_after_a_restart(cluster, home, postgres_url):
    with Continuity(home, log_url=postgres_url) as memory:
        position = memory.record_turn("s", "user", "first").position
        cluster.stop()
        cluster.start()
        assert memory.replay().position == position


def test_a_commit_is_synced_whatever_the_servers_defaults(home, postgres_url):
    execute(postgres_url, f"ALTER DATABASE {postgres_url.rpartition('/')[2]} SET synchronous_commit = off")
    with Continuity(home, log_url=postgres_url) as memory:
        assert memory._store.log._query("SHOW synchronous_commit") == [("on",)]


@pytest.mark.parametrize("statistics", ["SELECT 'none'", "ANALYZE"])
def test_a_page_costs_its_own_rows_wherever_it_lies(home, postgres_url, statistics):
    with Continuity(home, log_url=postgres_url) as memory:
        memory.record_turns([{"session_id": "s", "role": "user", "content": "x"}] * 1500)
        execute(postgres_url, statistics)
        log = memory._store.log
        rows_read = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
        with log.transaction():
            [(before,)] = log._query(rows_read)
            log.read(Selection(after=700, through=1500), 200)
            [(after,)] = log._query(rows_read)
    assert 400 <= after - before < 450


def test_the_table_cannot_be_truncated(home, postgres_url):
    Continuity(home, log_url=postgres_url).close()
    with pytest.raises(Exception, match="append-only"):
        execute(postgres_url, "TRUNCATE continuity.events")


def test_a_server_that_accepts_and_never_answers_is_given_up(home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://keeper:{PASSWORD}@127.0.0.1:{silent.getsockname()[1]}/log"
        assert "timeout" in refusal(home, url)


def test_each_refusal_names_its_cause_and_not_the_password(cluster, home, postgres_url):
    assert "password authentication failed" in refusal(home, postgres_url.replace(PASSWORD, "wrong-Harbour"))
    assert 'database "absent" does not exist' in refusal(home, cluster.url("absent"))
    assert "createdb -E UTF8" in refusal(home, cluster.new_database("ENCODING 'LATIN1' TEMPLATE template0"))
    assert "primary" in refusal(home, f"{postgres_url}?options=-c%20default_transaction_read_only%3Don")
    with cluster.away():
        assert f"127.0.0.1:{cluster.port}/log" in refusal(home, postgres_url)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://keeper:a@Harbour@{place}/log",
        "postgresql://keeper:1/Harbour@{place}/log",
        "postgresql://keeper:%zzHarbour@{place}/log",
        "postgresql://keeper:a Harbour@{place}/log",
        "postgresql://keeper:%ffHarbour@{place}/log",
        "postgresql://127.0.0.1:Harbour/log",
        "postgresql://{place}/log?password=a&Harbour",
        "mysql://keeper:Harbour@{place}/log",
    ],
)
def test_a_malformed_url_is_explained_without_quoting_it(cluster, home, url):
    assert "log_url" in refusal(home, url.format(place=f"127.0.0.1:{cluster.port}"))


def test_a_missing_driver_names_the_extra(cluster, home, monkeypatch):
    monkeypatch.setitem(sys.modules, "continuity.events.backends.postgres_log", None)
    assert "[postgres]" in refusal(home, cluster.url("postgres"))
