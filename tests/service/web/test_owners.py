import json

import pytest

from continuity.web.operations import OPERATIONS
from tests.service.web.test_stream import events

# Enough for any route's required fields. Each is sent only what it takes.
FIELDS = {
    **dict.fromkeys(("family", "session_key", "session_id"), "chat"),
    **dict.fromkeys(("content", "query", "message", "text", "markdown", "description", "output"), "fever"),
    "role": "user",
    "mark": "t3",
    "name": "security",
    "a": 0,
    "old": "default",
    "new": "app",
    "call_id": "c",
    "turns": [],
    "path": "fever.py",
}


def say(api, owner, content, **fields):
    turn = {"session_id": "chat", "session_key": "chat", "role": "user", "content": content} | fields
    response = api.post("/v1/turns", content=json.dumps(turn | owner), headers={"Content-Type": "application/json"})
    assert response.status_code == 200, response.text
    return response.json()


def test_every_route_takes_an_owner_and_gives_nothing_of_anothers(api):
    for owner in ({}, {"owner": "ann"}):
        say(api, owner, "I have zebra fever.")
        say(api, owner, "Zebra, then.", role="assistant", tools=[{"name": "Edit", "input": {"file_path": "fever.py"}}])
        api.post("/v1/remember", json={"text": "Mind the zebra.", "everywhere": True} | owner)
    document, told = api.get("/openapi.json").json(), {}
    asked = {}
    for verb, path in [(each.verb, f"/v1{each.path}") for each in OPERATIONS]:
        described = document["paths"][path][verb.lower()]
        if verb == "GET":
            takes = {each["name"] for each in described["parameters"]}
        else:
            schema = described["requestBody"]["content"]["application/json"]["schema"]
            takes = set(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]["properties"])
        assert "owner" in takes, path
        fields = {name: value for name, value in FIELDS.items() if name in takes} | {"owner": "bob"}
        if path == "/v1/sql":
            fields["query"] = "select * from turns"
        response = api.request(verb, path, **{"params" if verb == "GET" else "json": fields})
        assert response.status_code in (200, 204, 422)
        told[verb, path], asked[path] = response.text, (verb, fields | {"owner": "ann"})
    told["page"] = api.get("/view/conversation?mark=t3&owner=bob").text
    assert [path for path, text in told.items() if "zebra" in text] == []
    for name in ("rules", "sessions", "why", "sql", "restore", "recall", "show", "feed"):
        verb, fields = asked[path := f"/v1/{name}"]
        assert "zebra" in api.request(verb, path, **{"params" if verb == "GET" else "json": fields}).text, path
    assert "zebra" in api.get("/view/conversation?mark=t3&owner=ann").text
    for owner in ("&owner=ann", ""):
        said = [turn["content"] for turn in api.get(f"/v1/turns?family=chat{owner}").json()]
        assert said == ["I have zebra fever.", "Zebra, then."]


@pytest.mark.parametrize(("path", "fields"), [("", {"owner": None}), ("", {"owner": ""}), ("?owner=ann", {})])
def test_an_owner_that_would_be_lost_is_refused(api, path, fields):
    response = api.post(f"/v1/restore{path}", json=fields)
    assert response.status_code == 422 and response.json()["error"].startswith("owner: ")


def test_the_stream_keeps_to_its_owner_and_tells_of_erasures(api):
    with events(api, owner="cat", type="turn_recorded", family="chat", bodies=True) as (opened_at, entries):
        say(api, {"owner": "dan"}, "Not hers.")
        api.post("/v1/forget", json={"owner": "dan", "everything": True})
        receipt = say(api, {"owner": "cat"}, "Hers.", item={"n": 1})
        turn = next(entries)
        api.post("/v1/forget", json={"owner": "cat", "everything": True})
        assert (opened_at, turn["position"], turn["body"]["item"]) == (0, receipt["position"], {"n": 1})
        assert next(entries)["erased"] == [receipt["position"]]


def test_an_item_crosses_http_unchanged(api):
    item = {"cut": "half \ud83d", "\udc00": [10**30, 0.1, None, "\0\r\n"]}
    say(api, {"owner": "é/ 1"}, "", item=item)
    assert api.get("/v1/turns", params={"family": "chat", "owner": "é/ 1"}).json()[0]["item"] == item


def test_the_feeds_pages_stay_with_their_owner(api):
    for content in "abc":
        say(api, {"owner": "eve"}, content)
    first = api.get("/v1/feed?owner=eve&types=turn_recorded&limit=2")
    pages = first.json(), api.get(first.links["next"]["url"]).json()
    assert [[event["body"]["content"] for event in page] for page in pages] == [["a", "b"], ["c"]]
