import sqlite3
from contextlib import closing

import pytest

from benchmarks.postgres_cluster import execute


@pytest.fixture
def administer(home, log_url):
    """Run SQL behind the product's back."""

    def run(sql):
        if log_url:
            return execute(log_url, f"SET search_path = continuity; {sql}")
        with closing(sqlite3.connect(home / "log.db")) as db:
            return db.executescript(sql)

    return run
