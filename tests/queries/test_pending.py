"""Every place that tells how many turns await analysis gives the same number."""

import json
import re

import pytest

from continuity import Continuity
from continuity.commands.turns.record import AbandonTurns, RecordTurn
from continuity.queries.page.segment import segment_page
from tests.embeddings_server import embeddings_server


@pytest.fixture
def memory(home):
    with embeddings_server() as server, Continuity(home, embedder="words", embedder_url=server.url) as opened:
        yield opened


def deliver(memory, key, content, **fields):
    memory._store.handle(
        [RecordTurn.of(session={"id": "s"}, role="assistant", source_key=key, content=content, **fields)]
    )


def counts(memory, as_of=None):
    """The set of the numbers that `status`, `resume` and the page give."""
    [segment] = memory.segments()
    page = memory._store.ask(lambda scope: segment_page(scope, segment.mark, None), as_of)
    return {
        memory.status(as_of=as_of).pending_analyses,
        memory.resume(segment.segment_key, as_of).pending,
        len(page.turns) - sum(not node.is_pending for node in page.lattice.nodes),
    }


def grow(memory):
    deliver(memory, "plan", "First the tables, then the indexes.", revision=1)


def erase(memory):
    memory.forget("tables")


def abandon(memory):
    deliver(memory, "detour", "Or the views first.")
    memory._store.handle([AbandonTurns.of(source_keys=("detour",))])


def delegate(memory):
    deliver(memory, "errand", "The schema has four tables.", agent="scout")


def supply_a_vector(memory):
    deliver(memory, "own", "This one brings its vector.", embedding=[1, 2, 3])


@pytest.mark.parametrize("change", [grow, erase, abandon, delegate, supply_a_vector])
def test_all_agree_on_the_one_turn_that_waits_then_and_later(memory, change):
    deliver(memory, "plan", "First the tables.")
    assert memory.analyze().turns == 1 and counts(memory) == {0}

    change(memory)
    waiting_at = memory.status().position
    assert counts(memory) == {1}
    assert re.findall(r"(\d+) turns? not analysed", str(memory.doctor())) == ["1"]

    done = memory.analyze()
    assert (done.turns, done.pending) == (1, 0)
    assert counts(memory) == {0}
    assert counts(memory, as_of=waiting_at) == {1}


def test_a_turn_did_not_wait_before_it_grew(memory):
    deliver(memory, "plan", "First the tables.")
    memory.analyze()
    analysed_at = memory.status().position
    grow(memory)
    assert counts(memory, as_of=analysed_at) == {0}


def test_an_imported_turn_with_scores_waits_for_its_vector(memory, tmp_path):
    node = {"id": "a", "turn_id": "a", "role": "user", "content": "Plan the ferry.", "timestamp": 1_767_000_000_000}
    node |= {"novelty": 0.5, "importance_score": 8, "overlay_scores": {"O1_structural": 7}}
    lattice = tmp_path / "s.lattice.json"
    lattice.write_text(json.dumps({"nodes": [node], "edges": [], "metadata": {"session_id": "s"}}))
    memory.import_paths([lattice], analyze=False)
    assert memory.resume("s").analyses[0].importance_score == 8
    assert counts(memory) == {1}
    assert memory.analyze().turns == 1 and counts(memory) == {0}
