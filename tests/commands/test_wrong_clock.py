"""Something is recorded under a wrong clock. Once the clock is right, new work is the latest, and stays so."""

from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time

from continuity import Continuity

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
ERRORS = {"20 minutes": 20 * MINUTE, "9 hours": timedelta(hours=9), "a year": timedelta(days=365)}


@pytest.fixture(params=ERRORS.values(), ids=ERRORS)
def ahead(request):
    return request.param


@pytest.fixture
def clock():
    with freeze_time(NOON) as frozen:
        yield frozen


def leading(memory, **scope):
    return memory.restore(**scope).text.partition("## LATEST")[2].partition("\n## ")[0]


@pytest.mark.parametrize("has_past", [True, False])
@pytest.mark.parametrize("session", ["wrong", "new"])
@pytest.mark.parametrize("splits", [{}, {"idle_minutes": 0, "daily_hour": -1}], ids=["splits", "no splits"])
def test_the_familys_new_work_is_its_current_work(home, clock, ahead, has_past, session, splits):
    with Continuity(home, **splits) as memory:
        if has_past:
            memory.record_turn("wrong", "user", "Dig the pond.", "chat")
        clock.move_to(NOON + ahead)
        memory.record_turn("wrong", "user", "Line the pond.", "chat")
        clock.move_to(NOON + MINUTE)
        receipt = memory.record_turn(session, "user", "Plant the lilies.", "chat")
        assert memory.record_turn(session, "assistant", "Planted.", "chat").segment_key == receipt.segment_key
        assert [each.segment_key for each in memory.segments() if each.active] == [receipt.segment_key]

        for now in (NOON + MINUTE, NOON + ahead + MINUTE):
            clock.move_to(now)
            text = memory.restore(family="chat", after="compaction").text
            assert "lilies" in text.partition("EARLIER")[0].rpartition("User: ")[2].partition("\n")[0]
            assert "Planted." in text.partition("STATE")[2].partition("EARLIER")[0]
            assert "lilies" in leading(memory)
        assert memory.verify().problems == []


def test_another_familys_work_a_handoff_and_the_entity_take_the_lead_again(memory, clock, ahead):
    memory.record_turn("old", "user", "Dig the pond.", project="garden")
    clock.move_to(NOON + ahead)
    memory.record_turn("wrong", "user", "Line the pond.", project="garden")
    memory.save_handoff("# Liner\n## THREADS\n- Buy a liner", "garden")
    memory.set_entity("liner", "garden")
    memory.flush()
    clock.move_to(NOON + 10 * MINUTE)
    memory.record_turn("new", "user", "Plant the lilies.", project="garden", timestamp=NOON + 9 * MINUTE)
    memory.set_entity("lilies", "garden")
    assert "lilies" in leading(memory, project="garden")
    assert memory.entity("garden").name == "lilies"
    assert "plant" in memory.entity("garden").hot_concepts

    clock.tick(MINUTE)
    memory.save_handoff("# Fish\n## THREADS\n- Buy carp", "garden")
    assert "carp" in leading(memory, project="garden")
    assert memory.verify().problems == []


def test_a_split_a_compaction_and_an_edit_are_not_held_to_the_wrong_time(memory, clock):
    clock.move_to(NOON + timedelta(days=365))
    memory.record_turn("s", "user", "Line the pond.", "chat")
    memory.save_handoff("# HANDOFF S1\n## WORK\nLiner")
    clock.move_to(NOON)
    receipts = [
        memory.record_compaction("s", "The pond is lined."),
        memory.save_handoff("# HANDOFF S1\n## WORK\nLilies"),
        memory.split("chat"),
        memory.record_turn("s", "user", "Plant the lilies.", "chat"),
    ]
    assert {entry.occurred_at for entry in memory.log(after=receipts[0].position - 1)} == {NOON}
    assert receipts[2].segment_key == receipts[3].segment_key


def test_a_clock_that_was_behind_once_leaves_the_order_as_it_was(memory, clock):
    memory.record_turn("s", "user", "Dig the pond.", "chat")
    clock.move_to("2000-01-01")
    memory.record_turn("s", "user", "Line the pond.", "chat")
    clock.move_to(NOON + MINUTE)
    memory.record_turn("s", "user", "Plant the lilies.", "chat")
    text = memory.restore(family="chat", after="compaction").text
    assert text.partition("EARLIER, before this task:\n")[2].startswith('- User: "Dig the pond."')
    assert "lilies" in leading(memory)


def test_a_familys_misdated_handoff_hides_neither_later_work_nor_a_later_handoff(memory, clock, ahead):
    memory.record_turn("a", "user", "Dig the pond.", "chat")
    clock.move_to(NOON + ahead)
    memory.save_handoff("# Plan\n## STATE\nThe liner is ordered.", family="chat")
    clock.move_to(NOON + MINUTE)
    memory.record_turn("a", "user", "Plant the lilies.", "chat")
    assert "lilies" in leading(memory)
    clock.tick(MINUTE)
    memory.save_handoff("# Later\n## STATE\nThe pump runs.", family="chat")
    assert "pump" in leading(memory)
