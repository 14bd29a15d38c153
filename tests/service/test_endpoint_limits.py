"""An embeddings endpoint that limits its rate, its batches or its texts holds up as little as it can."""

import itertools
import time
from datetime import timedelta
from email.utils import formatdate

import pytest
from freezegun import freeze_time

from continuity import Continuity
from continuity.api.door_access import DoorAccess
from tests.embeddings_server import by_words, embeddings_server


@pytest.fixture
def server():
    with embeddings_server() as running:
        yield running


@pytest.fixture
def served(home, server):
    with Continuity(home, embedder="model", embedder_url=server.url) as opened:
        yield opened


@pytest.fixture
def clock(monkeypatch):
    """Sleeping moves it on at once."""
    with freeze_time("2026-03-05 12:00") as frozen:
        monkeypatch.setattr(time, "sleep", lambda seconds: frozen.tick(timedelta(seconds=seconds + 0.001)))
        yield frozen


def remarks(memory, count):
    turn = {"session_id": "s", "role": "user", "timestamp": "2026-01-05T10:00Z"}
    turns = [turn | {"turn_id": f"n{n}", "content": f"remark number {n} about parcels"} for n in range(count)]
    return memory.record_turns(turns)


def refusing(words, status=400):
    return lambda texts: (status, {"error": "not allowed"}) if any(words in t for t in texts) else by_words(texts)


def limited(retry_after=None, status=429):
    return status, {"error": "slow down"}, {} if retry_after is None else {"Retry-After": retry_after}


def sent(server):
    return [text for request in server.requests for text in request["input"]]


@pytest.mark.parametrize(
    ("status", "header", "pause"),
    [
        (429, "7", 7),
        (429, "2.5", 2.5),
        (503, "7", 7),
        (429, "date", 20),
        *((429, bad, 1) for bad in (None, "soon", "-3", "nan")),
    ],
)
def test_a_request_is_sent_again_after_the_pause_that_was_asked_for(server, served, clock, status, header, pause):
    asked_at = []

    def answer(texts):
        asked_at.append(clock().timestamp())
        retry_after = formatdate(time.time() + 20, usegmt=True) if header == "date" else header
        return limited(retry_after, status) if len(asked_at) == 1 else by_words(texts)

    remarks(served, 3)
    server.answer = answer
    done = served.analyze()
    assert (done.turns, done.warning) == (3, None)
    assert asked_at[1] - asked_at[0] == pytest.approx(pause, abs=0.2)


def test_a_spent_quota_keeps_what_was_embedded_and_leads_to_the_same_result(tmp_path, server, served, clock):
    remarks(served, 200)
    numbers = itertools.count(1)
    server.answer = lambda texts: limited("600") if next(numbers) % 4 == 0 else by_words(texts)
    done = served.analyze()
    assert 0 < done.pending < 200 and "limits its rate" in done.warning and "in 600 s" in done.warning
    server.requests.clear()
    assert served.analyze().turns == 0 and served.recall("parcels").hits and server.requests == []
    clock.tick(601)
    assert served.analyze().pending == 0
    assert len(sent(server)) == done.pending
    server.answer = by_words
    with Continuity(tmp_path / "other", embedder="model", embedder_url=server.url) as unhindered:
        remarks(unhindered, 200)
        unhindered.analyze()
        assert unhindered.resume("s").lattice == served.resume("s").lattice


def test_a_limit_that_never_lifts_ends_the_run(server, served, clock):
    remarks(served, 3)
    server.answer = lambda texts: limited()
    assert "slow down" in served.analyze().warning and len(server.requests) == 6


def test_a_background_run_does_not_wait_once_it_is_told_to_stop(server, served, clock):
    remarks(served, 3)
    server.answer = lambda texts: limited("30")
    before = clock()
    assert DoorAccess(served).analyze_while(lambda: False) is None
    assert clock() == before and len(server.requests) == 1


@pytest.mark.parametrize(
    "too_many",
    [(400, {}), (413, {}), (422, {}), (500, {}), limited("0"), by_words(["only the first"])],
    ids=["400", "413", "422", "500", "429", "short"],
)
def test_batches_shrink_to_what_the_endpoint_takes(server, served, too_many):
    remarks(served, 200)
    server.answer = lambda texts: too_many if len(texts) > 10 else by_words(texts)
    done = served.analyze()
    assert (done.turns, done.warning) == (200, None)
    assert len(server.requests) < 60


@pytest.mark.parametrize("status", [400, 403, 500])
def test_a_refused_turn_is_named_and_holds_up_no_other(server, served, status):
    seventh = remarks(served, 200)[7]
    server.answer = refusing("number 7 ", status)
    done = served.analyze()
    assert (done.turns, done.pending) == (199, 1) and len(server.requests) < 25
    assert f"(t{seventh.position})" in done.warning and "not allowed" in done.warning
    assert "number 7 " in served.recall("remark number 7").text
    server.answer = by_words
    done = served.analyze()
    assert (done.turns, done.pending, done.warning) == (1, 0, None)


def test_a_text_whose_vector_is_unusable_holds_up_no_other(server, served):
    def answer(texts):
        return 200, {"data": [{"embedding": [0, 0] if "number 7 " in text else [1, len(text)]} for text in texts]}

    remarks(served, 20)
    server.answer = answer
    done = served.analyze()
    assert done.pending == 1 and "all zeros" in done.warning


def test_an_endpoint_that_refuses_everything_is_at_fault_and_not_the_texts(server, served):
    remarks(served, 200)
    server.answer = refusing("")
    done = served.analyze()
    assert done.pending == 200 and "check that `embedder_url`" in done.warning and len(server.requests) <= 8


def test_a_passing_fault_is_not_held_against_a_text(server, served):
    remarks(served, 1)
    faults = [(500, {})]
    server.answer = lambda texts: faults.pop() if faults and "parcels" in texts[0] else by_words(texts)
    assert served.analyze().pending == 0 and not faults


def test_a_long_turn_or_an_overlay_does_without_a_refused_passage(server, served):
    served.record_turn("s", "user", "The van is loaded at dawn. " * 40 + "\n\nA forbidden remark.")
    served.describe_overlay("mission", "Vans at dawn\nA forbidden facet")
    server.answer = refusing("forbidden")
    done = served.analyze()
    assert (done.turns, done.warning) == (1, None) and "A forbidden facet" in sent(server)
    assert served.overlay("mission").turns


def test_a_refused_handoff_holds_up_neither_handoffs_nor_turns(server, served):
    served.save_handoff("## WORK\nA forbidden remark.")
    served.save_handoff("## WORK\nLoaded the van.")
    remarks(served, 3)
    server.answer = refusing("forbidden")
    done = served.analyze()
    assert (done.turns, done.handoffs) == (3, 1)
    assert "forbidden" in served.show(done.warning.split("(")[1].split(")")[0]).text


def test_background_runs_send_a_refused_text_only_in_the_first(server, served):
    remarks(served, 10)
    server.answer = refusing("number 7 ")
    access = DoorAccess(served)
    assert access.analyze_while(lambda: True) is None
    server.requests.clear()
    served.record_turn("s", "user", "A later remark.")
    access.analyze_while(lambda: True)
    assert sent(server) == ["A later remark."]


@pytest.mark.parametrize(("most", "requests"), [(8_000, 1), (600, 2)])
@pytest.mark.parametrize("read", ["recall", "context"])
def test_a_long_query_is_cut_to_what_the_endpoint_takes(server, served, read, most, requests):
    served.record_turn("s", "user", "A parcel came.")
    served.analyze()
    server.requests.clear()
    server.answer = lambda texts: (400, {}) if len(texts[0]) > most else by_words(texts)
    getattr(served, read)("parcel " * 20_000)
    assert len(server.requests) == requests and most / 2 < len(sent(server)[-1]) <= most


@pytest.mark.parametrize("ending", ["", "/", "/embeddings"])
def test_the_query_string_of_a_url_is_kept_and_never_shown(home, server, ending):
    query = "?api-version=2024-10-21&key=made%2Fup/"
    urls = {"embedder_url": server.url + ending + query, "chat_url": server.url + query}
    server.answer = lambda texts: (404, {})
    with Continuity(home, embedder="model", **urls) as memory:
        remarks(memory, 1)
        assert "made" not in memory.analyze().warning + str(memory.recall("parcels").warnings)
    assert {request["path"] for request in server.requests} == {
        f"/v1/embeddings{query}",
        f"/v1/chat/completions{query}",
    }


def test_prefixes_reach_the_model_and_only_that_of_passages_calls_for_a_redo(home, server, served, monkeypatch):
    remarks(served, 2)
    served.analyze()
    monkeypatch.setenv("CONTINUITY_EMBEDDER_QUERY_PREFIX", "query: ")
    with Continuity(home, embedder="model", embedder_url=server.url) as memory:
        assert memory.analyze(redo=True).turns == 0
        memory.recall("parcels")
        assert sent(server)[-1] == "query: parcels"
    server.requests.clear()
    with Continuity(home, embedder="model", embedder_url=server.url, embedder_passage_prefix="passage: ") as memory:
        assert (memory.analyze().turns, memory.analyze(redo=True).turns) == (0, 2)
    assert "passage: remark number 1 about parcels" in sent(server)
