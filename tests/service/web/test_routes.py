import inspect
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

from continuity import Continuity
from continuity.web.operations import OPERATIONS, WITHOUT_ROUTE

JSON = {"Content-Type": "application/json"}


def post(api, path, **fields):
    response = api.post(f"/v1/{path}", json=fields)
    assert response.status_code == 200, response.text
    return response.json()


def say(api, key, content, **fields):
    return post(api, "turns", **{"session_id": key, "session_key": key, "role": "user", "content": content} | fields)


def pages(api, url):
    while url:
        response = api.get(url)
        yield response.json()
        url = response.links.get("next", {}).get("url")


def test_every_public_method_has_a_route_or_a_reason_for_having_none():
    public = {name for name, _ in inspect.getmembers(Continuity, callable) if not name.startswith("_")}
    routed = {operation.method for operation in OPERATIONS}
    assert public - routed == set(WITHOUT_ROUTE), "add the method to service/web/operations.py"


def test_a_runtime_changes_its_id_compacts_and_resets(api):
    first = say(api, "loop", "Plan the tide table.", tools=[{"name": "read", "input": {"n": 1}, "error": "no file"}])
    assert post(api, "sessions", session_key="loop", session_id="loop-2")["segment_key"] == first["segment_key"]
    assert post(api, "compactions", session_id="loop-2", summary="Tides.")["segment_key"] == first["segment_key"]
    assert post(api, "split", session_key="loop")["segment_key"] != first["segment_key"]
    old, new = api.get("/v1/segments", params={"family": "loop"}).json()
    assert (old["session_ids"], old["turns"], old["active"]) == (["loop", "loop-2"], 1, False)
    assert (new["reason"], new["active"]) == ("reset", True)


def test_a_rule_is_pinned_listed_and_retired(api):
    pinned = post(api, "remember", text="Give heights in metres.", project="ruled")
    post(api, "supersede", mark=pinned["mark"])
    [rule] = api.get("/v1/rules", params={"project": "ruled", "as_of": pinned["position"]}).json()
    assert (rule["mark"], rule["text"], rule["pinned"]) == (pinned["mark"], "Give heights in metres.", True)
    assert api.get("/v1/rules", params={"project": "ruled"}).json() == []


def test_a_retry_with_the_same_turn_id_is_a_duplicate(api):
    first, again = (say(api, "retry", "ok", turn_id="1") for _ in range(2))
    assert again == first | {"duplicate": True} != first


def test_a_batch_lands_whole_or_not_at_all(api):
    good = {"session_id": "batch", "session_key": "batch", "role": "user", "content": "fine"}
    refused = api.post("/v1/turns/batch", json={"turns": [good, good | {"timestamp": "soon"}]})
    assert refused.status_code == 422 and refused.json()["error"].startswith("turn 2: timestamp")
    assert len(post(api, "turns/batch", turns=[good, good])) == 2
    assert api.get("/v1/segments", params={"family": "batch"}).json()[0]["turns"] == 2


def test_as_of_in_a_query_string_is_a_position_or_a_time(api):
    first = say(api, "past", "one", timestamp="2026-01-05T10:00Z")
    say(api, "past", "two", timestamp=1767610800000)  # an hour later
    for as_of, turns in ((first["position"], 1), ("2026-01-05T10:30Z", 1), (1767609000000, 1), ("2026-02-01", 2)):
        assert api.get("/v1/segments", params={"family": "past", "as_of": as_of}).json()[0]["turns"] == turns


def test_sessions_come_in_pages(api):
    for number in range(5):
        api.post(
            "/v1/turns", json={"session_id": f"listed{number}", "role": "user", "content": "Hi.", "project": "listed"}
        )
    found = [[each["session_id"][-1] for each in page] for page in pages(api, "/v1/sessions?project=listed&limit=2")]
    assert found == [["4", "3"], ["2", "1"], ["0"]]


def test_segments_come_in_pages(api):
    keys = [post(api, "split", session_key="paged")["segment_key"] for _ in range(5)]
    found = list(pages(api, "/v1/segments?family=paged&limit=2"))
    assert [[segment["segment_key"] for segment in page] for page in found] == [keys[:2], keys[2:4], keys[4:]]


def test_a_body_with_no_required_field_may_be_left_out(api):
    assert api.post("/v1/flush").status_code == 204
    assert "turns" in api.post("/v1/replay").json()["projectors"]


@pytest.mark.parametrize(
    ("body", "status", "line"),
    [
        ('{"session_id": "s", "role": "user"}', 422, "content: field required"),
        ('{"session_id": "s", "role": "robot", "content": ""}', 422, "role: input should be 'user'"),
        ('{"session_id": "s", "role": "user", "content": "", "colour": 1}', 422, "colour: unknown field"),
        ('{"session_id": " ", "role": "user", "content": ""}', 422, "session_id: must not be empty"),
        ('{"session_id": "s", "role": "user", "content": "", "embedding": [NaN]}', 422, "embedding: holds NaN"),
        ('{"session_id": "s", "role": "user", "content": "", "timestamp": Infinity}', 422, "timestamp: inf is not"),
        ('{"session_id": "s", "role": "user", "content": "", "timestamp": {}}', 422, "timestamp: input should be"),
        ("[]", 422, "the body: input should be"),
        ('{"session_id": ', 400, "the body is not JSON"),
        pytest.param("[" * 100_000, 400, "There was an error parsing the body", id="deep"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(api, body, status, line):
    response = api.post("/v1/turns", content=body, headers=JSON)
    assert response.status_code == status
    assert response.json()["error"].startswith(line)


def test_a_body_sent_as_a_form_is_told_which_header_it_lacks(api):
    response = api.post("/v1/turns", data={"session_id": "s"})
    assert response.status_code == 400 and "Content-Type: application/json" in response.json()["error"]


def test_the_log_comes_in_pages_and_a_bare_limit_keeps_the_last(api):
    turns = [{"session_id": "long", "session_key": "long", "role": "user", "content": "ok"}] * 250
    positions = [receipt["position"] for receipt in post(api, "turns/batch", turns=turns)]
    found = list(pages(api, "/v1/log?family=long&type=turn_recorded"))
    assert [len(page) for page in found] == [100, 100, 50]
    assert [entry["position"] for page in found for entry in page] == positions
    [last] = pages(api, "/v1/log?family=long&limit=2")
    assert [entry["position"] for entry in last] == positions[-2:]


@pytest.fixture(scope="module")
def read_alike(server):
    with Continuity(server.home, embedder="none", timezone="UTC") as memory:
        turn = {"session_id": "alike", "project": "alike", "timestamp": "2026-03-02T09:00Z"}
        memory.record_turn(role="user", content="Which anchor holds in mud?", **turn)
        memory.record_turn(role="assistant", content="A fluke anchor holds best in mud.", **turn)
        memory.save_handoff("# Mooring\n\n## DECISIONS\nA fluke anchor.", "alike", timestamp="2026-03-02T10:00Z")
        yield memory


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("restore", {"message": "fluke anchor", "project": "alike", "budget": 400}),
        ("recall", {"query": "anchor", "project": "alike", "limit": None, "budget": 300}),
        ("context", {"message": "fluke anchor in mud", "project": "alike"}),
        ("resume", {"session_id": "alike"}),
        ("overlay", {"name": "security", "project": "alike"}),
        ("entity", {"project": "alike"}),
        ("segments", {"project": "alike"}),
        ("sessions", {"project": "alike", "since": "1y"}),
        ("log", {"project": "alike", "since": "2026-03-01"}),
        ("status", {"project": "alike"}),
        ("diff", {"a": 0, "project": "alike"}),
    ],
)
def test_a_read_returns_the_model_that_python_gets(api, read_alike, name, fields):
    fields = fields | {"b" if name == "diff" else "as_of": "2026-03-03"}
    response = api.get(f"/v1/{name}", params=fields)
    if response.status_code == 405:
        response = api.post(f"/v1/{name}", json=fields)
    assert response.json() == to_jsonable_python(getattr(read_alike, name)(**fields), by_alias=True)


def test_broken_text_is_cleaned_and_stored(api):
    body = b'\xef\xbb\xbf{"session_id": "broken", "role": "user", "content": "half \\ud83d nul \\u0000 byte \xff end"}'
    position = api.post("/v1/turns", content=body, headers=JSON).json()["position"]
    [turn] = api.get("/v1/show", params={"mark": f"t{position}"}).json()["turns"]
    assert turn["content"] == "half \ufffd nul \ufffd byte \ufffd end"
    assert api.post("/v1/recall", content=b'{"query": "byte \\ud83d \xff"}', headers=JSON).json()["hits"]


def test_a_turn_is_superseded_and_then_forgotten(api):
    mark = f"t{say(api, 'secretive', 'The gate code is quokka.')['position']}"
    post(api, "supersede", mark=mark)
    post(api, "forget", text="quokka", dry_run=True)
    assert [hit["superseded"] for hit in post(api, "recall", query="quokka")["hits"]] == [True]
    post(api, "forget", text="quokka")
    assert post(api, "recall", query="quokka")["hits"] == []
    assert post(api, "verify")["ok"]


def test_the_manual_lists_every_route():
    manual = (Path(__file__).parents[3] / "docs" / "http.md").read_text(encoding="utf-8")
    assert [each for each in OPERATIONS if f"| `{each.verb} /v1{each.path}` | `{each.method}` |" not in manual] == []


def test_sql_answers_as_of_a_position_and_refuses_a_write(api):
    first, _ = (say(api, "audit", content) for content in ("one", "two"))
    query = "select content, x'00' as content, 9e999 as most from turns where family = 'audit'"
    assert post(api, "sql", query=query, as_of=first["position"]) == {
        "columns": ["content", "content", "most"],
        "rows": [["one", {"blob": "00"}, {"real": "Infinity"}]],
    }
    assert api.post("/v1/sql", json={"query": "delete from turns"}).status_code == 422
    assert "SqlResult" in api.get("/openapi.json").json()["components"]["schemas"]


def test_two_projects_are_merged(api):
    for name in ("draft", "shop"):
        post(api, "turns", session_id=name, role="user", content="Order flour", project=name)
    assert post(api, "projects/merge", old="draft", new="shop")["project"] == "shop"
    assert len(post(api, "recall", query="flour", project="shop")["hits"]) == 2
