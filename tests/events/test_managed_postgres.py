"""What a managed database brings: a schema that an administrator made, and a pooler."""

from contextlib import ExitStack

import pytest

from benchmarks.postgres_cluster import PASSWORD, execute
from continuity import Continuity, ContinuityError
from tests.embeddings_server import embeddings_server
from tests.events.pgbouncer import pgbouncer

psycopg = pytest.importorskip("psycopg", reason="needs the `postgres` extra")


def as_new_role(url, preparation):
    role = "app_" + url.rpartition("/")[2]
    execute(url, f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'; {preparation.format(role=role)}")
    return url.replace("keeper", role)


@pytest.mark.parametrize(
    "preparation",
    [
        "CREATE SCHEMA continuity AUTHORIZATION {role}",
        "CREATE SCHEMA continuity; GRANT USAGE, CREATE ON SCHEMA continuity TO {role}",
    ],
)
def test_a_role_that_may_not_create_schemas_uses_a_ready_made_one(home, postgres_url, preparation):
    with Continuity(home, log_url=as_new_role(postgres_url, preparation)) as memory:
        memory.record_turn("s", "user", "The rent is due on Fridays.")
        assert "Fridays" in memory.recall("rent").text and memory.verify().ok


@pytest.mark.parametrize(
    ("preparation", "fault"),
    [
        ("", "permission denied for database.*grant the role"),
        ("CREATE SCHEMA continuity", "USAGE and CREATE on the schema continuity"),
        ("CREATE SCHEMA continuity; GRANT USAGE ON SCHEMA continuity TO {role}", "denied for schema.*grant the role"),
    ],
)
def test_a_role_that_lacks_a_right_is_told_which(home, postgres_url, preparation, fault):
    with pytest.raises(ContinuityError, match=fault):
        Continuity(home, log_url=as_new_role(postgres_url, preparation))


def fill_pool(url, sessions):
    with ExitStack() as stack:
        for _ in range(sessions):
            stack.enter_context(psycopg.connect(url)).execute("SELECT 1")


@pytest.mark.parametrize(
    ("settings", "idle"),
    [
        ({"pool_mode": "transaction"}, 0),
        ({"pool_mode": "transaction"}, 4),
        ({"pool_mode": "transaction", "default_pool_size": 1}, 0),
        ({"pool_mode": "transaction", "server_round_robin": 1}, 2),
        ({"pool_mode": "transaction", "server_round_robin": 1}, 3),
        ({"pool_mode": "statement"}, 0),
    ],
)
def test_a_pooler_that_shares_sessions_is_refused_and_left_as_it_was(home, cluster, postgres_url, settings, idle):
    with pgbouncer(cluster, postgres_url, **settings) as pooled:
        fill_pool(pooled, idle)
        with pytest.raises(ContinuityError, match=r"pooler in transaction or statement mode.*session mode") as caught:
            Continuity(home, log_url=pooled)
        assert PASSWORD not in str(caught.value)
        assert execute(pooled, "SHOW enable_seqscan") == [("on",)]
    assert execute(postgres_url, "SELECT 1 FROM pg_namespace WHERE nspname = 'continuity'") == []


def test_a_pooler_in_session_mode_serves_two_machines_and_their_analysis(tmp_path, cluster, postgres_url):
    with pgbouncer(cluster, postgres_url, pool_mode="session") as pooled, embeddings_server() as server:
        settings = {"log_url": pooled, "embedder": "model", "embedder_url": server.url}
        with Continuity(tmp_path / "a", **settings) as one, Continuity(tmp_path / "b", **settings) as other:
            for number in range(8):
                one.record_turn("s", "user", f"Parcel {number} left on Friday.")
            assert other.analyze().turns == 8
            assert one.analyze().pending == 0 and one.verify().ok


@pytest.mark.parametrize("limit", ["default_pool_size", "max_client_conn"])
def test_the_last_place_in_a_session_pool_is_enough(home, cluster, postgres_url, limit):
    with (
        pgbouncer(cluster, postgres_url, pool_mode="session", **{limit: 1}) as pooled,
        Continuity(home, log_url=pooled) as memory,
    ):
        assert memory.record_turn("s", "user", "hello").position
