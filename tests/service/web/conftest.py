import httpx
import pytest

from benchmarks.server_process import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One real server a module, since starting one takes a second or two. Its tests keep to keys of their own."""
    with serving(tmp_path_factory.mktemp("served") / "home", embedder="none", timezone="UTC") as running:
        yield running


@pytest.fixture
def api(server):
    with httpx.Client(base_url=server.url, headers=server.authorization, timeout=60, trust_env=False) as client:
        yield client
