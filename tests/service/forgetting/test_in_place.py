"""An erasure projects again only what it touched, and the result is what a rebuild gives."""

import os
import shutil
from pathlib import Path

import pytest

import continuity
from continuity import Continuity
from continuity.projections.engine import erasures
from continuity.projections.tables import search_lists
from tests.embeddings_server import embeddings_server

HISTORY = Path(continuity.__file__).parent / "demo_history"


@pytest.fixture
def analysed(home, tmp_path):
    with embeddings_server() as server, Continuity(home, embedder="words", embedder_url=server.url) as memory:
        memory.import_paths(shutil.copytree(HISTORY, tmp_path / "history"))
        memory.remember("Never let a plot stand empty.", "allotment")
        memory.record_turn("other", "user", "Fire the kiln on Monday.", project="pottery")
        memory.analyze()
        memory.flush()
        yield memory


def files_of_pottery(home):
    """A link keeps each inode from being used again."""
    files = [path for path in home.glob("*/**/*.*") if b"kiln" in path.read_bytes()]
    links = [home.parent / f"link-{number}" for number in range(len(files))]
    for path, link in zip(files, links, strict=True):
        os.link(path, link)
    return dict(zip(files, links, strict=True))


@pytest.mark.parametrize(
    "what",
    [
        {"text": "lease"},
        {"text": "plot"},
        {"text": "booking.py"},
        {"turn": "t13"},
        {"handoff": "h1"},
        {"since": "2026-03-10", "until": "2026-03-11"},
        {"project": "allotment"},
    ],
    ids=str,
)
def test_what_is_left_equals_a_rebuild_and_another_projects_files_are_not_touched(analysed, home, what):
    before = files_of_pottery(home)
    assert analysed.forget(**what).position
    assert before and all(path.samefile(link) for path, link in before.items())
    assert analysed.verify().problems == []
    assert [hit.content for hit in analysed.recall("kiln", "pottery").hits] == ["Fire the kiln on Monday."]


def test_an_erasure_that_touches_too_much_rebuilds_everything(analysed, home, monkeypatch):
    monkeypatch.setattr(erasures, "_MOST_EVENTS", 5)
    before = files_of_pottery(home)
    analysed.forget("lease")
    assert not any(path.samefile(link) for path, link in before.items())
    assert analysed.verify().problems == []


def test_another_open_store_follows_the_erasure(analysed, home):
    with Continuity(home) as reader:
        assert reader.recall("treasurer").hits
        analysed.forget("treasurer")
        assert not reader.recall("treasurer").hits
        assert reader.recall("lease").hits


def test_the_index_is_whole_when_one_span_of_several_is_made_again(memory):
    count = 2 * search_lists.SPAN_EVENTS + 100
    memory.record_turns(
        {"session_id": f"s{number // 50}", "role": "user", "content": f"parcel n{number}x"} for number in range(count)
    )
    middle = count // 2
    assert memory.recall(f"n{middle}x").hits
    memory.forget(f"n{middle}x")
    found = {number: memory.recall(f"n{number}x", limit=1).hits for number in (0, middle, middle + 1, count - 1)}
    assert {number: [hit.content for hit in hits] for number, hits in found.items()} == {
        number: [] if number == middle else [f"parcel n{number}x"] for number in found
    }
    assert memory.verify().problems == []
