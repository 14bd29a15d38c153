import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from freezegun import freeze_time

from continuity import Continuity, ContinuityError
from tests.sources.histories import write

ZONE = "Europe/Berlin"
NOW = "2026-03-31T22:30Z"  # there it is already Wednesday 1 April, 00:30, and summer time began on Sunday


@pytest.fixture
def memory(home):
    with Continuity(home, timezone=ZONE) as opened, freeze_time(NOW):
        yield opened


def local(text):
    return round(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(ZONE)).timestamp() * 1000)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("90m", "2026-03-31T23:00", None),
        ("36h", "2026-03-30T12:30", None),
        ("an hour ago", "2026-03-31T23:30", None),
        ("96 hours", "2026-03-27T23:30", None),
        ("4d", "2026-03-28T00:30", None),
        (" 3  Days AGO ", "2026-03-29T00:30", None),
        ("2w", "2026-03-18T00:30", None),
        ("last two weeks", "2026-03-18T00:30", None),
        ("past week", "2026-03-25T00:30", None),
        ("2mo", "2026-02-01T00:30", None),
        ("1y", "2025-04-01T00:30", None),
        ("yesterday 14:05", "2026-03-31T14:05", None),
        ("yesterday", "2026-03-31", "2026-03-31T23:59:59.999"),
        ("Sunday", "2026-03-29", "2026-03-29T23:59:59.999"),
        ("thu", "2026-03-26", "2026-03-26T23:59:59.999"),
        ("last wednesday", "2026-03-25", "2026-03-25T23:59:59.999"),
        ("last week", "2026-03-23", "2026-03-29T23:59:59.999"),
        ("last month", "2026-03-01", "2026-03-31T23:59:59.999"),
        ("last year", "2025-01-01", "2025-12-31T23:59:59.999"),
        ("2026-03-05", "2026-03-05", None),
    ],
)
def test_words_bound_a_period_to_the_millisecond_in_the_stores_zone(memory, words, first, last):
    start, end = local(first), local(last or first)
    for name, at in (("before", start - 1), ("first", start), ("last", end), ("after", end + 1)):
        memory.record_turn(name, "user", name, timestamp=at)
    inside = memory.log(type="turn_recorded", since=words, until=words)
    assert [each.session_id for each in inside] == ["first", "last"]
    assert memory.status(as_of=words).turns == 3
    assert memory.forget(since=words, until=words, dry_run=True).turns == 2


@pytest.mark.parametrize(("words", "turns"), [("today", 1), ("wednesday", 1), ("this week", 2), ("this year", 3)])
def test_the_present_period_runs_from_its_start(memory, words, turns):
    for at in ("2026-03-29T23:50", "2026-03-31T23:50", "2026-04-01T00:10"):
        memory.record_turn(at, "user", "Hello.", timestamp=at)
    assert len(memory.sessions(since=words, until="now")) == memory.diff(words).turns == turns
    assert memory.diff(words, words).turns == turns and memory.status(as_of=words).turns == 3


def test_since_counts_back_from_as_of_and_a_bare_number_stays_a_position(memory):
    for day in (1, 9, 20):
        memory.record_turn(f"day{day}", "user", "Hello.", timestamp=f"2026-03-{day:02}T12:00")
    assert [each.session_id for each in memory.sessions(since="3d", as_of="2026-03-10")] == ["day9"]
    assert memory.status(as_of="3").position == 3


def test_a_write_takes_a_relative_time_and_a_file_does_not(memory, tmp_path):
    memory.record_turn("live", "user", "Hello.", timestamp="36h")
    assert memory.log(type="turn_recorded")[0].occurred_at.timestamp() * 1000 == local("2026-03-30T12:30")
    lines = [{"session_id": "file", "role": "user", "content": "Hi.", "timestamp": at} for at in ("2026-03-01", "36h")]
    report = memory.import_paths(write(tmp_path / "turns.jsonl", lines))
    assert (report.new, report.skipped) == (1, 1)


@pytest.mark.parametrize(
    "words", ["7", "d", "3M", "-3d", "7dd", "last", "99y", "999999999w", "today 25:00", "tomorrow"]
)
def test_anything_else_is_refused_with_the_forms_that_work(memory, words):
    with pytest.raises(ContinuityError, match=r"is not a time.*ISO 8601.*7d, yesterday"):
        memory.sessions(since=words)


def test_the_command_line_takes_them_too(cli):
    line = {"session_id": "s", "role": "user", "content": "Hello.", "timestamp": "3 days ago"}
    cli("record", stdin=json.dumps(line))
    assert "Hello." in cli("sessions", "--since", "1w", "--until", "2d").stdout
    assert cli("sessions", "--since", "2d").stdout == "No sessions in that time.\n"
    assert "Nothing happened" in cli("diff", "yesterday").stdout
