"""Overlay scores, importance, tags and edges, as `resume` and `overlay` give them."""

import shutil

import pytest

from continuity import Continuity
from continuity.analysis.models.embedding import DEFAULT_MODEL
from continuity.analysis.scoring.overlays import OVERLAYS
from continuity.api.door_access import DoorAccess
from tests.embeddings_server import embeddings_server
from tests.kept_stores.make import FOLDER

ABOUT = {
    "structural": "Move the pricing rules behind one interface, so that the checkout layer is decoupled from them.",
    "security": "Anyone can forge the session cookie, since the login accepts unsigned credentials.",
    "lineage": "The rounding was introduced in PR #212, which we copied from the upstream fork two versions ago.",
    "mission": "Our goal is that a small shop can ship parcels without help, and that comes first on the roadmap.",
    "operational": "ブランチをマージして、本番にデプロイしました。",
    "mathematical": "The postage is the weighted average of the zones, divided by the ratio of volume to mass.",
    "coherence": "The new tests cover the empty basket, and lint passes.",
}


@pytest.mark.parametrize("vector", [None, [1, 0]], ids=["with the model", "by words alone"])
def test_each_overlay_leads_with_its_subject_and_small_talk_joins_none(home, vector):
    with Continuity(home, embedder=DEFAULT_MODEL) as memory:
        for text in (*ABOUT.values(), "Lovely weather for a walk today."):
            memory.record_turn("s", "user", text, embedding=vector)
        memory.analyze()
        members = {each.name: [turn.content for turn in memory.overlay(each.name).turns] for each in OVERLAYS}
    assert {name: texts[0] for name, texts in members.items()} == ABOUT
    assert not any("weather" in text for texts in members.values() for text in texts)


def test_a_correction_and_a_finding_matter_more_than_the_next_step(memory):
    turns = [
        ("user", "No, never round the weight up. Always keep the grams, because the carrier bills by them."),
        ("assistant", "The labels fail because the driver cannot read PNG, so I recommend sending ZPL instead."),
        ("assistant", "Let me look at the printer settings."),
        ("user", "ok thanks"),
    ]
    memory.record_turns({"session_id": "s", "role": role, "content": text, "embedding": [1]} for role, text in turns)
    memory.analyze()
    correction, finding, step, thanks = memory.resume("s").analyses
    assert correction.importance_score >= 7 > finding.importance_score >= 4 and step.is_routine and thanks.is_routine


def test_the_tools_own_words_are_neither_tags_nor_grounds_for_an_edge(memory):
    script = 'await tools.exec_command({cmd: "cat scale.py", yield_time_ms: 10, "max_output_tokens": 5})'
    calls = [
        ("", "TodoWrite", {"todos": [{"content": "weigh", "status": "in_progress"}]}),
        ("", "TodoWrite", {"todos": [{"content": "print", "status": "in_progress"}]}),
        ("Asking TodoWrite and get_rates.", "mcp__post__get_rates", {"tool": "mcp__post__list_zones"}),
        ("", "exec", script),
        ("", "read_file", {"path": "src/scale.py"}),
    ]
    for index, (content, name, given) in enumerate(calls):
        tools = [{"name": name, "input": given}]
        memory.record_turn("s", "assistant", content, turn_id=str(index), tools=tools, embedding=[1])
    memory.analyze()
    lattice = memory.resume("s").lattice
    assert [node.semantic_tags for node in lattice.nodes] == [[], [], ["asking"], ["scale.py"], ["scale.py"]]
    assert [(edge.from_, edge.to) for edge in lattice.edges if edge.type != "temporal"] == [("4", "3")]


def scored(memory, as_of=None):
    return [turn for each in memory.segments() for turn in memory.resume(each.segment_key, as_of).analyses]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_what_a_release_scored_is_scored_again_once_and_its_past_stays(home, release):
    home.mkdir()
    shutil.copy(FOLDER / f"{release}.db", home / "log.db")
    with Continuity(home) as memory:
        position = memory.status().position
        before = scored(memory)
        assert memory.analyze().turns > 0 and memory.analyze().turns == 0
        after = scored(memory)
        assert scored(memory, position) == before and memory.verify().ok
    changed = [(old, new) for old, new in zip(before, after, strict=True) if old.importance_score and old != new]
    assert changed and all(old.embedding == new.embedding for old, new in changed)


def test_old_scores_are_renewed_from_the_stored_vectors_and_imported_ones_stay(home, tmp_path, monkeypatch):
    def opened(path, **settings):
        return Continuity(path, embedder="embeddinggemma", embedder_url=server.url, **settings)

    with embeddings_server() as server:
        with opened(tmp_path / "sigma home") as other, opened(home) as memory, monkeypatch.context() as earlier:
            earlier.setattr("continuity.api.analyzing.turn_scorer.SCORING", 1)
            other.record_turn("sigma", "user", ABOUT["mission"])
            other.analyze()
            DoorAccess(other).export_sigma(tmp_path / "sigma", None)
            memory.record_turns({"session_id": "s", "role": "user", "content": text} for text in ABOUT.values())
            memory.import_paths([tmp_path / "sigma"])
            assert memory.status().pending_analyses == 0
        with Continuity(home, embedder="another", embedder_url=server.url) as memory:
            assert memory.analyze().turns == 0
        server.requests.clear()
        with opened(home) as memory:
            assert (memory.analyze().turns, memory.analyze().turns) == (len(ABOUT), 0)
        assert server.requests and "postage" not in str(server.requests)


def test_a_short_session_is_analysed_at_close_after_any_handoff(home):
    with embeddings_server() as server:
        with Continuity(home, embedder="embeddinggemma", embedder_url=server.url) as memory:
            memory.save_handoff("## WORK\nLeft pending by another process.")
        with Continuity(home, embedder="embeddinggemma", embedder_url=server.url, background=True) as memory:
            memory.record_turn("s", "user", ABOUT["security"])
    assert list(home.glob("overlays/conversation-security/*.yaml"))
    with Continuity(home) as memory:
        assert memory.status().pending_analyses == 0
