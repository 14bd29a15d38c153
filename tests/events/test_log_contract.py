"""What every back end promises. Each test runs on SQLite and on PostgreSQL."""

import os
import subprocess
import sys
import threading
from contextlib import ExitStack, closing

import pytest

from continuity import Continuity, ContinuityError
from continuity.api.opening import open_log
from continuity.events.envelope import GENESIS, Body, Draft, event_id, seal
from continuity.events.log import Selection, Tip
from continuity.events.types import EntityActivated, EntityName, TurnsAbandoned
from continuity.settings import Settings


@pytest.fixture
def connect(home, log_url):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(open_log(home, Settings(log_url=log_url))))


@pytest.fixture
def log(connect):
    return connect()


def named(name, at=0, **envelope):
    return Draft(EntityActivated(body=EntityName(name=name)), f"key:{name}", at, **envelope)


def sealed(tip, *drafts):
    records = []
    for draft in drafts:
        records.append(seal(draft, tip.position + 1, tip.hash, 1_800_000_000_000))
        tip = Tip(tip.position + 1, records[-1].envelope.hash)
    return records


def append(log, *drafts, heads=None):
    with log.transaction():
        records = sealed(log.tip(), *drafts)
        log.append(records, heads or {})
    return records


def assert_chained(records):
    previous = GENESIS
    for position, (envelope, body) in enumerate(records, 1):
        assert (envelope.position, envelope.hash) == (position, envelope.chained_hash(previous))
        assert envelope.body_digest == (body.digest() if body else None)
        previous = envelope.hash


def test_a_new_log_is_empty_and_keeps_its_id_and_salt(log, connect):
    assert log.tip() == (0, GENESIS)
    assert (log.at(1), log.find("x"), log.head("x")) == (None, None, None)
    other = connect()
    assert (other.id, other.salt) == (log.id, log.salt)
    assert log.id != log.salt


def test_records_come_back_exactly_as_they_went_in(log, connect):
    records = append(
        log,
        named("100% of '?' \\ 修复 🙂", 253_000_000_000_000, project="p%s?", vectors=bytes(range(256))),
        Draft(TurnsAbandoned(turns=("a",)), "no body", 0),
    )
    other = connect()
    assert list(other.scan(Selection())) == records
    assert_chained(list(other.scan(Selection())))
    assert other.at(2) == records[1]
    assert other.find(event_id("no body")) == records[1].envelope
    assert other.tip() == (2, records[1].envelope.hash)


@pytest.mark.parametrize(
    ("selection", "positions"),
    [
        (Selection(projects=["a"]), [1, 3]),
        (Selection(projects=["a", "B"], families=["f"]), [1]),
        (Selection(projects=[]), []),
        (Selection(types=["turns_abandoned"]), [4]),
        (Selection(segment="s"), [2]),
        (Selection(session="r"), [3]),
        (Selection(since=20, until=30), [2, 3]),
        (Selection(after=1, through=3), [2, 3]),
    ],
)
def test_a_selection_picks_its_events(log, selection, positions):
    append(
        log,
        named("1", 10, project="a", family="f"),
        named("2", 30, project="b", family="f", segment="s"),
        named("3", 20, project="a", session="r"),
        Draft(TurnsAbandoned(turns=()), "4", 40),
    )
    assert [record.envelope.position for record in log.scan(selection, page=1)] == positions
    assert [record.envelope.position for record in log.read(selection, 1, newest_first=True)] == positions[-1:]
    assert sum(log.count_by_type(selection).values()) == len(positions)


def test_a_head_row_holds_its_latest_state_however_long_its_key(log):
    long_key = os.urandom(4000).hex()
    append(log, named("1"), heads={"short": "1", long_key: "1"})
    append(log, named("2"), heads={long_key: "2"})
    assert (log.head("short"), log.head(long_key)) == ("1", "2")


def test_a_failed_transaction_leaves_nothing_and_no_gap(log):
    with pytest.raises(ZeroDivisionError), log.transaction():
        log.append(sealed(log.tip(), named("lost")), {"head": "lost"})
        raise ZeroDivisionError
    assert (log.tip().position, log.head("head")) == (0, None)
    assert append(log, named("kept"))[0].envelope.position == 1


def test_others_read_on_but_see_nothing_before_the_commit(log, connect):
    other = connect()
    with log.transaction():
        log.append(sealed(log.tip(), named("1")), {})
        assert other.tip().position == 0
    assert other.tip().position == 1


def test_a_second_writer_waits_for_the_first(log, connect):
    other = connect()
    second = threading.Thread(target=append, args=(other, named("second")))
    with log.transaction():
        records = sealed(log.tip(), named("first"))
        second.start()
        second.join(0.2)
        log.append(records, {})
    second.join()
    assert [record.envelope.source_key for record in log.scan(Selection())] == ["key:first", "key:second"]


@pytest.mark.parametrize(
    "sql", ["UPDATE events SET project = 'x'", "DELETE FROM events WHERE position = 2", "DELETE FROM events"]
)
def test_the_database_itself_refuses_to_change_an_envelope(log, administer, sql):
    records = append(log, named("1"), named("2"))
    with pytest.raises(Exception, match="append-only"):
        administer(sql)
    assert list(log.scan(Selection())) == records


@pytest.mark.parametrize(("position", "name"), [(3, "gap"), (1, "taken"), (0, "before"), (2, "first")])
def test_the_database_itself_refuses_a_gap_a_taken_position_and_a_repeated_id(log, position, name):
    records = append(log, named("first"))
    with pytest.raises(ContinuityError, match=r"append-only|unique"), log.transaction():
        log.append(sealed(Tip(position - 1, log.tip().hash), named(name)), {})
    assert list(log.scan(Selection())) == records


def test_bodies_can_be_erased_or_replaced_under_the_same_envelopes(log):
    records = append(log, named("1"), named("2"), named("3"))
    remainder = Body.salted('{"name":"less"}')
    with log.transaction():
        log.replace_bodies({1: None, 2: remainder})
    assert log.purge()
    assert [record.body for record in log.scan(Selection())] == [None, remainder, records[2].body]
    assert [record.envelope for record in log.scan(Selection())] == [record.envelope for record in records]


def test_a_salt_adopted_by_an_empty_log_reaches_those_who_had_it_open(log, connect):
    other = connect()
    assert other.salt != "adopted"
    with log.transaction():
        log.adopt_salt("adopted")
    assert other.salt == "adopted"


def test_a_newer_format_is_refused(log, log_url, administer, connect):
    administer("UPDATE meta SET value = '99' WHERE key = 'format'" if log_url else "PRAGMA user_version = 99")
    with pytest.raises(ContinuityError, match=r"format 99.*upgrade"):
        connect()


WRITER = """
import sys
from continuity import Continuity
home, name = sys.argv[1:]
with Continuity(home) as memory:
    for number in range(40):
        memory.record_turn(name, "user", f"{name} {number}", session_key="team", turn_id=f"{name}-{number}")
        memory.record_turn(name, "user", "sent by all", session_key="team", turn_id=f"all-{number}")
"""


def test_processes_that_create_and_fill_one_log_at_once_keep_order_and_chain(home, log_url, connect):
    names = ["a", "b", "c", "d"]
    environment = os.environ | {"CONTINUITY_LOG_URL": log_url or "", "CONTINUITY_DAILY_HOUR": "-1"}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, home, name], env=environment) for name in names]
    log, followed = connect(), []
    while any(writer.poll() is None for writer in writers):
        followed += log.scan(Selection(after=len(followed)))
        threading.Event().wait(0.005)
    followed += log.scan(Selection(after=len(followed)))

    assert [writer.returncode for writer in writers] == [0] * len(names)
    assert_chained(followed)  # so no position became visible before a lower one
    turn_ids = [each.envelope.source_key.split("\n")[1] for each in followed if each.envelope.type == "turn_recorded"]
    for name in (*names, "all"):
        assert [each for each in turn_ids if each.startswith(f"{name}-")] == [f"{name}-{n}" for n in range(40)]
    with Continuity(home, log_url=log_url) as memory:
        assert memory.replay(check=True).differences == []
