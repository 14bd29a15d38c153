import sqlite3
import struct
import threading
import time

import numpy as np
import pytest

from continuity import Continuity, ContinuityError
from continuity.analysis.models.embedding import DEFAULT_MODEL
from continuity.commands.turns.record import RecordTurn
from tests.embeddings_server import by_words, embeddings_server

CACHING = [
    "The Redis cache returns stale product prices after an update.",
    "The cache entry for a product price is never invalidated in price_cache.py.",
    "Should we shorten the cache's time to live for prices?",
    "Better to delete the cached price in price_cache.py whenever a product is updated.",
    "ok",
    "The price cache is now invalidated on each product update.",
]
NEW_SUBJECT = "Different topic: the login form is open to SQL injection and leaks passwords."


def say(memory, texts, session_id="s", **fields):
    roles = ("user", "assistant")
    memory.record_turns(
        {"session_id": session_id, "role": roles[index % 2], "content": text, **fields}
        for index, text in enumerate(texts)
    )


def numbered(count):
    return [f"remark number {number} about parcels" for number in range(count)]


def analyses_recorded(home):
    with sqlite3.connect(home / "log.db") as log:
        return log.execute("SELECT count(*) FROM events WHERE type = 'turn_analyzed'").fetchone()[0]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def server():
    with embeddings_server() as running:
        yield running


@pytest.fixture
def served(home, server):
    with Continuity(home, embedder="embeddinggemma", embedder_url=server.url) as opened:
        yield opened


def test_the_real_model_tells_a_change_of_subject_from_routine(home):
    with Continuity(home, embedder=DEFAULT_MODEL) as memory:
        say(memory, [*CACHING, NEW_SUBJECT, "Going back to the stale prices that I mentioned earlier."])
        assert memory.resume("s").pending == 8
        assert (memory.analyze().turns, memory.analyze().turns) == (8, 0)
        resumed = memory.resume("s")
    first, second, _, fourth, ok, _, shift, back = resumed.analyses
    assert [turn.content for turn in resumed.analyses if turn.is_paradigm_shift] == [NEW_SUBJECT]
    assert shift.importance_score >= 6 and max(shift.overlay_scores, key=shift.overlay_scores.get) == "O2_security"
    assert ok.is_routine and ok.novelty > second.novelty
    assert first.novelty == 0.5 and len(first.embedding) == 384
    assert "price_cache.py" in fourth.semantic_tags and fourth.references == [second.turn_id]
    [referred_to] = (turn for turn in resumed.analyses if turn.turn_id in back.references)
    assert "price" in referred_to.content
    assert {edge.type for edge in resumed.lattice.edges} == {
        "temporal",
        "semantic_similarity",
        "conversation_reference",
    }


def test_scores_are_calibrated_on_real_sessions(home, samples):
    with Continuity(home, embedder=DEFAULT_MODEL) as memory:
        memory.import_paths([samples / "claude-code" / name for name in ("JSSoundRecorder", "src-deep-manifest")])
        turns = [turn for segment in memory.segments() for turn in memory.resume(segment.segment_key).analyses]
        testing = memory.overlay("coherence").turns
    assert 0.02 <= np.mean([turn.is_paradigm_shift for turn in turns]) <= 0.12
    assert len({turn.importance_score for turn in turns}) >= 8
    assert all("test" in turn.content.lower() or "lint" in turn.content.lower() for turn in testing)


def test_without_a_model_turns_stay_pending_and_all_else_works(home, tmp_path):
    with Continuity(home, embedder=str(tmp_path / "missing")) as memory:
        say(memory, CACHING)
        memory.record_turn("s", "user", "this one brings its vector", embedding=[1, 2, 3])
        done = memory.analyze()
        assert (done.turns, done.pending) == (1, 6) and "no model in" in done.warning
        assert memory.recall("stale prices").hits and memory.context("stale Redis prices").turns


def test_turns_wait_while_an_endpoint_is_down_and_are_analysed_once_it_is_back(server, served):
    say(served, CACHING)
    server.answer = lambda texts: (503, {})
    done = served.analyze()
    assert done.pending == 6 and "answered 503" in done.warning and len(server.requests) == 1
    server.answer = by_words
    assert served.analyze().pending == 0


def test_a_supplied_vector_is_kept_exactly_until_a_redo(served):
    vector = [0.1, -2.5, 1e-7, 3e20]
    served.record_turn("s", "user", "supplied", embedding=vector)
    served.record_turn("s", "user", "computed")
    served.analyze()
    supplied, computed = served.resume("s").analyses
    assert struct.pack("4f", *supplied.embedding) == struct.pack("4f", *vector)
    assert len(computed.embedding) == 768
    assert computed.novelty == 0.5, "a vector of another model is no history for it"
    assert (served.analyze(redo=True).turns, served.analyze(redo=True).turns) == (1, 0)
    assert len(served.resume("s").analyses[0].embedding) == 768


def test_novelty_weighs_the_mean_and_the_largest_distance_to_ten_turns(memory):
    vectors = [[-1, 0], *[[1, 0]] * 9, [0, 5], [2, 0]]
    memory.record_turns({"session_id": "s", "role": "user", "content": "x", "embedding": each} for each in vectors)
    memory.analyze()
    assert memory.resume("s").analyses[-1].novelty == pytest.approx(0.7 * 0.1 + 0.3 * 1)


def test_redo_moves_to_a_new_model_by_appending(home, server, served):
    say(served, CACHING)
    served.save_handoff("## WORK\nInvalidated the price cache.")
    assert served.analyze().handoffs == 1
    before, position = served.resume("s"), served.replay().position
    with Continuity(home, embedder="another", embedder_url=server.url) as moved:
        assert moved.analyze().turns == 0
        done = moved.analyze(redo=True)
        assert (done.turns, done.handoffs) == (6, 1)
        assert moved.resume("s").lattice.metadata.embedding_model == "another"
        assert moved.resume("s", as_of=position) == before


@pytest.mark.parametrize(("vector", "fault"), [([float("nan")] * 768, "NaN"), ([1.0] * 5, "5 wide")])
def test_bad_vectors_from_a_model_are_refused(home, server, served, vector, fault):
    say(served, ["first"])
    served.analyze()
    say(served, ["second"])
    server.answer = lambda texts: (200, {"data": [{"embedding": vector} for _ in texts]})
    with Continuity(home, embedder="embeddinggemma", embedder_url=server.url) as later:
        with pytest.raises(ContinuityError, match=fault):
            later.analyze()
        assert later.resume("s").pending == 1


def test_an_interrupted_analysis_goes_on_to_the_same_result(home, tmp_path, server, served):
    def interrupt(done, total):
        raise KeyboardInterrupt

    turns = [
        {"session_id": "s", "role": "user", "content": text, "turn_id": text, "timestamp": "2026-01-05T10:00Z"}
        for text in numbered(560)
    ]
    served.record_turns(turns)
    with pytest.raises(KeyboardInterrupt):
        served.analyze(progress=interrupt)
    assert served.analyze().turns == 560 - 512
    with Continuity(tmp_path / "other", embedder="embeddinggemma", embedder_url=server.url) as other:
        other.record_turns(turns[:7])
        other.analyze()
        other.record_turns(turns[7:])
        other.analyze()
        assert other.resume("s").lattice == served.resume("s").lattice


def test_two_analyses_at_once_record_each_turn_once(home, server, served):
    say(served, numbered(20))
    with Continuity(home, embedder="embeddinggemma", embedder_url=server.url) as rival:

        def let_the_rival_finish(texts):
            server.answer = by_words
            rival.analyze()
            return by_words(texts)

        server.answer = let_the_rival_finish
        assert served.analyze().turns == 0
    assert analyses_recorded(home) == 20


def test_a_turn_that_grows_is_analysed_as_it_now_stands(server, served):
    def deliver(content, revision):
        fields = {"session": {"id": "s"}, "role": "assistant", "turn_id": "a", "revision": revision}
        served._store.handle([RecordTurn.of(content=content, **fields)])

    def grow_meanwhile(texts):
        server.answer = by_words
        deliver("looking at old_name and new_name", 1)
        return by_words(texts)

    deliver("looking at old_name", 0)
    server.answer = grow_meanwhile
    assert served.analyze().pending == 1
    served.analyze()
    assert "new_name" in served.resume("s").analyses[0].semantic_tags


def test_a_text_forgotten_while_it_is_embedded_leaves_no_analysis(home, server, served):
    def forget_meanwhile(texts):
        server.answer = by_words
        served.forget("zebra_marker")
        return by_words(texts)

    say(served, ["the code word is zebra_marker"])
    server.answer = forget_meanwhile
    served.analyze()
    assert served.analyze().pending == 0
    served.close()
    assert not [path for path in home.rglob("*") if path.is_file() and b"zebra_marker" in path.read_bytes()]


def test_a_project_scores_against_its_own_description(served):
    say(served, ["the glaze cracked in the kiln"], project="pottery")
    say(served, ["the glaze cracked in the kiln"], "other", project="elsewhere")
    served.analyze()
    served.describe_overlay("O4", "kiln glaze clay", "pottery")
    assert served.analyze(redo=True).turns == 1
    assert served.overlay("mission", "pottery").turns[0].score >= 6
    assert all(turn.score < 3 for turn in served.overlay("mission", "elsewhere").turns)
    served.describe_overlay("mission", None, "pottery")
    assert "roadmap" in served.overlay("mission", "pottery").description
    with pytest.raises(ContinuityError, match="choose from structural"):
        served.overlay("poetry")


def test_the_background_thread_works_every_five_turns_and_never_holds_up_a_write(home, server):
    released = threading.Event()
    server.answer = lambda texts: released.wait(30) and by_words(texts)
    with Continuity(home, embedder="embeddinggemma", embedder_url=server.url, background=True) as memory:
        say(memory, numbered(4), session_key="tab")
        assert not [thread for thread in threading.enumerate() if thread.name == "continuity-background"]
        say(memory, ["the fifth, on passwords"], session_key="tab")
        wait_until(lambda: server.requests)
        say(memory, ["written while the model is busy"], session_key="tab")
        assert memory.resume("s").pending == 6
        released.set()
        wait_until(lambda: list(home.glob("overlays/*/*.yaml")))
        memory.split("tab")
        wait_until(lambda: memory.resume("s").pending == 0)
    assert not [thread for thread in threading.enumerate() if thread.name == "continuity-background"]


def test_the_background_flushes_less_often_as_a_segment_grows(home):
    with Continuity(home, background=True) as memory:
        say(memory, numbered(200))
        wait_until(lambda: list(home.glob("lattices/*.json")))
        [lattice] = home.glob("lattices/*.json")
        say(memory, ["early"] * 5)
        time.sleep(0.3)
        assert b"early" not in lattice.read_bytes()
        say(memory, ["late"] * 20)
        wait_until(lambda: b"late" in lattice.read_bytes())


def test_the_command_reports_what_is_pending_and_why(cli, memory, monkeypatch, tmp_path):
    say(memory, CACHING)
    assert "6 pending" in cli("analyze").stdout
    monkeypatch.setenv("CONTINUITY_EMBEDDER", str(tmp_path))
    assert "no model in" in cli("analyze", status=1).stderr
