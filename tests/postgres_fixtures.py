"""Fixtures for tests that need a PostgreSQL server, or that run on both back ends."""

import os
from importlib.util import find_spec

import pytest

from benchmarks.postgres_cluster import Cluster, find_binaries


@pytest.fixture(scope="session")
def cluster():
    binaries = find_binaries()
    if not binaries or not find_spec("psycopg"):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs PostgreSQL's server programs (`apt-get install postgresql`) and the `postgres` extra")
    with Cluster(binaries) as started:
        yield started


@pytest.fixture
def postgres_url(cluster):
    return cluster.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def log_url(request):
    """The `log_url` setting of an empty log on each back end."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None
