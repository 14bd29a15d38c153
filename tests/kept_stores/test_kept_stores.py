"""A store that any released version wrote opens whole, and takes new turns."""

import json
import shutil

import pytest

from continuity import Continuity
from continuity.events.envelope import decode
from continuity.events.log import Selection
from continuity.events.types import PAYLOADS
from tests.kept_stores.make import FOLDER, contents_of

KEPT = sorted(FOLDER.glob("*.db"))


@pytest.fixture(params=KEPT, ids=lambda path: path.stem)
def kept(request, home):
    home.mkdir()
    shutil.copy(request.param, home / "log.db")
    with Continuity(home) as memory:
        yield memory, expected_in(request.param)


def expected_in(store):
    return json.loads(store.with_suffix(".json").read_text(encoding="utf-8"))


def keeps(read, stored):
    if isinstance(stored, dict):
        return all(name in read and keeps(read[name], value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(keeps, read, stored))
    return read == stored


def test_every_type_of_event_is_in_a_kept_store():
    assert {kind for store in KEPT for kind in expected_in(store)["events"]} == set(PAYLOADS)


def test_it_verifies_and_holds_what_it_held(kept):
    memory, expected = kept
    assert memory.verify(expected["head"]).problems == []
    assert contents_of(memory) == expected
    assert "Order new stakes" in memory.restore(project="orchard").text
    assert memory.recall("剪定").hits


def test_the_result_that_extended_a_turn_is_found_and_shown(kept):
    memory, _ = kept
    hit = memory.recall("dormant").hits[0]
    assert "Dormant until March." in memory.show(hit.mark).text


def test_no_stored_field_is_passed_over(kept):
    for record in kept[0]._store.log.scan(Selection()):
        stored = json.loads(record.envelope.facts) | {"body": json.loads(record.body.content) if record.body else None}
        read = {"body": None} | decode(record).data.model_dump(mode="json")
        assert keeps(read, stored), record.envelope


def test_it_knows_its_turns_and_takes_new_ones(kept):
    memory, expected = kept
    assert memory.record_turn("s2", "user", "Said by mistake.", turn_id="mistake").duplicate
    assert memory.record_turn("s2", "user", "A new day.").family_key == "garden"
    assert memory.verify(expected["head"]).ok
