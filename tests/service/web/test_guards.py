import re

import httpx
import pytest

from continuity.web.faults import MAX_BODY_BYTES

TURN = {"session_id": "guarded", "role": "user", "content": "hello"}


@pytest.fixture
def stranger(server):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def nothing_is_recorded(api):
    before = api.get("/v1/segments").json()
    yield
    assert api.get("/v1/segments").json() == before


def test_every_route_under_v1_needs_the_token(stranger):
    paths = stranger.get("/openapi.json").json()["paths"]
    routes = [(verb, path) for path, verbs in paths.items() for verb in verbs if path != "/health"]
    assert ("post", "/v1/turns") in routes
    for verb, path in [*routes, ("get", "/view/overview"), ("get", "/no/such/route")]:
        response = stranger.request(verb, path)
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer"), path
        assert "CONTINUITY_TOKEN" in response.json()["error"]


@pytest.mark.parametrize(
    "header", ["Bearer", "Bearer wrong", "Bearer {token}x", "Basic {token}", "{token}", "Bearer é"]
)
def test_a_wrong_token_is_refused(stranger, server, header, nothing_is_recorded):
    headers = {"Authorization": header.format(token=server.token).encode()}
    assert stranger.post("/v1/turns", json=TURN, headers=headers).status_code == 401


def test_health_needs_no_token_and_tells_nothing_of_the_store(stranger):
    assert stranger.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "localhost:80@other.example", ""])
def test_a_foreign_host_is_refused_even_with_the_token(api, host, nothing_is_recorded):
    for response in (api.post("/v1/turns", json=TURN, headers={"Host": host}), api.get("/", headers={"Host": host})):
        assert response.status_code == 403
        assert "--allow-host" in response.json()["error"]


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9", "[::1]:9"])
def test_loopback_is_known_by_any_of_its_names_and_through_a_forwarded_port(api, host):
    assert api.get("/v1/segments", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:9", ""])
def test_a_foreign_origin_is_refused_even_with_the_token(api, origin, nothing_is_recorded):
    response = api.post("/v1/turns", json=TURN, headers={"Origin": origin})
    assert response.status_code == 403
    assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize("states_its_length", [True, False])
def test_a_body_over_the_limit_is_refused(api, states_its_length, nothing_is_recorded):
    parts = [b'{"session_id": "guarded", "role": "user", "content": "hi"', b" " * MAX_BODY_BYTES, b"}"]
    body = b"".join(parts) if states_its_length else iter(parts)
    response = api.post("/v1/turns", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 413
    assert "16 MiB" in response.json()["error"]


def test_no_route_has_a_field_for_a_path(stranger):
    document = stranger.get("/openapi.json").json()
    schemas = document["components"]["schemas"]
    del schemas["WhyRequest"]["properties"]["path"]  # it names recorded edits, and the file is never opened
    requests = [schema for name, schema in schemas.items() if name.endswith("Request")]
    fields = {name for schema in requests for name in schema["properties"]}
    operations = [operation for verbs in document["paths"].values() for operation in verbs.values()]
    fields |= {parameter["name"] for operation in operations for parameter in operation.get("parameters", ())}
    assert {"content", "as_of"} <= fields
    assert not [name for name in fields if re.search("path|file|folder|dir|home|destination|sigma", name)]


@pytest.mark.parametrize("path", ["/page/..%2Faccess.py", "/page/%2E%2E", "/page/%00", "/token", "/log.db"])
def test_no_file_is_served_but_the_pages_own(api, path):
    assert api.get(path).status_code == 404


def test_every_response_carries_the_policy(api, stranger):
    for response in (api.get("/"), api.get("/v1/segments"), api.get("/nowhere"), stranger.get("/v1/segments")):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert response.headers["x-content-type-options"] == "nosniff"
        assert response.headers["cache-control"] == "no-store"
