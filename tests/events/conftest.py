from tests.postgres_fixtures import cluster, log_url, postgres_url  # noqa: F401
