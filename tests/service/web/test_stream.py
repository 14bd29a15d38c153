import json
from contextlib import contextmanager
from itertools import islice

import httpx
import pytest

from benchmarks.server_process import serving
from continuity import Continuity


@contextmanager
def events(api, headers=None, **fields):
    """Yield the id with which the stream opens, and its entries."""
    with api.stream("GET", "/v1/events", params=fields, headers=headers) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        messages = _messages(response)
        yield int(next(messages)["id"]), (_entry(message) for message in messages if "data" in message)


def _messages(response):
    message = {}
    for line in response.iter_lines():
        if line:
            name, _, value = line.partition(": ")
            message[name] = value
        else:
            yield message
            message = {}


def _entry(message):
    entry = json.loads(message["data"])
    assert int(message["id"]) == entry["position"]
    return entry


def record(api, key, *contents):
    turns = [{"session_id": key, "session_key": key, "role": "user", "content": content} for content in contents]
    return [receipt["position"] for receipt in api.post("/v1/turns/batch", json={"turns": turns}).json()]


def test_it_starts_at_the_end_and_then_tells_of_each_new_event(api):
    [before] = record(api, "live", "old")
    with events(api) as (opened_at, entries):
        record(api, "live", "new\n\ndata: and on")
        assert opened_at == before
        assert next(entries) == api.get("/v1/log", params={"after": before}).json()[0]


def test_a_client_that_was_cut_off_misses_nothing_and_gets_nothing_twice(api):
    positions = record(api, "resumed", *map(str, range(700)))  # more than one batch
    wanted = {"family": "resumed", "type": "turn_recorded", "after": 0}
    with events(api, **wanted) as (_, entries):
        seen = [entry["position"] for entry in islice(entries, 3)]
    record(api, "another family", "left out")
    positions += record(api, "resumed", "while away")
    with events(api, {"Last-Event-ID": str(seen[-1])}, **wanted) as (_, entries):
        seen += [entry["position"] for entry in islice(entries, len(positions) - 3)]
    assert seen == positions


def test_it_tells_of_what_another_process_appends(api, server):
    with events(api, type="turn_recorded") as (_, entries), Continuity(server.home) as elsewhere:
        elsewhere.record_turn("hook", "user", "from a hook")
        assert next(entries)["summary"] == "user: from a hook"


@pytest.mark.parametrize(("query", "line"), [("after=999999", "no position 999999"), ("type=x", "no event type")])
def test_a_bad_field_is_refused_before_the_stream_opens(api, query, line):
    response = api.get(f"/v1/events?{query}")
    assert response.status_code == 422 and line in response.json()["error"]


def test_stopping_the_server_ends_the_stream_in_good_order(home):
    with (
        serving(home, embedder="none") as server,
        httpx.Client(base_url=server.url, headers=server.authorization, timeout=60, trust_env=False) as api,
        events(api) as (_, entries),
    ):
        server.process.terminate()
        assert list(entries) == []  # a connection that was merely dropped would raise
        assert server.process.wait(60) == 0
