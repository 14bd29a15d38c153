"""The entries of a restore index are made while other processes go on, and none outlives an erasure."""

import json
import sqlite3
from contextlib import closing

import pytest

from continuity import Continuity
from continuity.projections.files import restore_index
from tests.disk import files_holding

WORD = "quokkaberry"
SESSIONS = 60  # several rounds of parts


@pytest.fixture
def busy(memory):
    for number in range(SESSIONS):
        memory.record_turn(f"s{number}", "user", f"Label jar {number} of the {WORD} jam.", project="jam")
    return memory


def entries(home):
    [index] = home.glob("state/jam-*/warm_restore_index.json")
    return json.loads(index.read_text())["handoffs"]


def test_another_process_can_write_while_each_entry_is_derived(busy, home, monkeypatch):
    derive, derived = restore_index.derive, []

    def beside_a_writer(view, segment, keys):
        with closing(sqlite3.connect(home / "views.db", timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
        derived.append(segment)
        return derive(view, segment, keys)

    monkeypatch.setattr(restore_index, "derive", beside_a_writer)
    busy.flush()
    assert len(derived) == len(entries(home)) == SESSIONS

    busy.record_turn("s7", "user", "Seal that jar as well.", project="jam")
    busy.flush()
    assert len(derived) == SESSIONS + 1


@pytest.mark.parametrize("step", ["read", "write"])
@pytest.mark.parametrize("call", [2, 3, 4])
def test_words_forgotten_between_two_steps_of_a_flush_stay_gone(busy, home, monkeypatch, step, call):
    busy.save_handoff(f"# HANDOFF S1: The {WORD} harvest\n## WORK\nPick them.", "jam")
    for number in range(SESSIONS):
        busy.save_handoff(f"# HANDOFF S{number + 2}: More {WORD}\n## WORK\nPick row {number}.", "jam")
    views, calls = busy._store.views, []
    proceed = getattr(views, step)

    def after_an_erasure(*arguments, **options):
        calls.append(step)
        if len(calls) == call:
            with Continuity(home) as other:
                other.forget(WORD)
        return proceed(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(views, step, after_an_erasure)
        busy._store.files.flush()
    assert len(calls) >= call
    assert entries(home)
    assert not files_holding(home, WORD)
    assert busy.verify().problems == []
