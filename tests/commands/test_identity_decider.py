"""The rules of identity and time: given these events, when this command, then these events. No store, and no clock."""

from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from continuity.commands.command import DecisionContext
from continuity.commands.lifecycle import Lifecycle
from continuity.commands.sessions import ChangeSession, RecordCompaction, Split
from continuity.commands.state import State
from continuity.commands.turns.record import RecordTurn
from continuity.events.envelope import GENESIS, Draft, event_id, seal
from continuity.events.times import DAY, HOUR, MINUTE, to_milliseconds
from continuity.events.types import (
    ContextCompacted,
    FamilyAdopted,
    ProjectAliased,
    RuntimeSessionChanged,
    SegmentOpened,
    TurnExtended,
    TurnRecorded,
)

NOON = to_milliseconds("2026-03-02T12:00Z")
NEW = "a segment that the command opens"


class Given:
    def __init__(self, *events):
        self._events = events

    def when(self, command, now=NOON + 30 * DAY, idle_minutes=240, daily_hour=4, zone=UTC):
        state, self._decided = State("salt"), []

        def take_in(draft):
            state.evolve(seal(draft, len(self._events) + len(self._decided), GENESIS, now).envelope, draft.data)

        for draft in self._events:
            take_in(draft)
        for step in command.decide(DecisionContext(state, now, Lifecycle(idle_minutes, daily_hour, zone))):
            if isinstance(step, Draft):
                self._decided.append(step)
                take_in(step)
        return self

    def then(self, *expected):
        """Each is a type of event, or a type with the facts and the columns that matter."""
        expected = [each if isinstance(each, tuple) else (each, {}) for each in expected]
        assert [type(draft.data) for draft in self._decided] == [kind for kind, _ in expected]
        opened = next((draft.segment for draft in self._decided if isinstance(draft.data, SegmentOpened)), None)
        for draft, (_, wanted) in zip(self._decided, expected, strict=True):
            found = vars(draft.data) | draft._asdict() | {"at": draft.occurred_at}
            if opened and draft.segment == opened:
                found["segment"] = NEW
            assert {name: found[name] for name in wanted} == wanted


def an(kind, **fields):
    return kind, fields


def opened(segment, at=NOON, family="chat", session="a", project="shop", **facts):
    return Draft(
        SegmentOpened(**{"reason": "initial"} | facts), f"segment:{segment}", at, project, family, segment, session
    )


def joined(session, at=NOON, family="chat", segment="one", project="shop"):
    return Draft(RuntimeSessionChanged(), f"session:{session}:{segment}", at, project, family, segment, session)


def said(name, at=NOON, family="chat", segment="one", session="a", project="shop", key=None):
    turn = TurnRecorded(turn_id=name, role="user")
    return Draft(turn, key or f"turn:{family}\n{name}", at, project, family, segment, session)


def begun(at=NOON, family="chat", session="a", segment="one", key=None):
    """A family with one segment, one session and the turn `first`."""
    place = {"at": at, "family": family}
    return (
        opened(segment, session=session, **place),
        joined(session, segment=segment, **place),
        said("first", segment=segment, session=session, key=key, **place),
    )


def turn(at=NOON + MINUTE, id="a", key="chat", *, session=None, **fields):
    session = {"id": id, "key": key} | (session or {})
    return RecordTurn.of(session=session, role="user", content="hello", timestamp=at, **fields)


KEYLESS = begun(family="session:a", key="host:first")


def test_a_first_turn_opens_its_family():
    Given().when(turn(NOON)).then(
        an(SegmentOpened, reason="initial", active=True, family="chat", project="default", at=NOON),
        an(RuntimeSessionChanged, session="a", previous=None, segment=NEW),
        an(TurnRecorded, segment=NEW, at=NOON, stated_at=None),
    )


def test_a_later_turn_stays_in_its_familys_segment_and_project():
    Given(*begun()).when(turn()).then(an(TurnRecorded, segment="one", project="shop"))


def test_a_new_runtime_session_splits_nothing():
    Given(*begun()).when(turn(id="b")).then(
        an(RuntimeSessionChanged, session="b", previous="a", segment="one"), an(TurnRecorded, segment="one")
    )


def test_a_new_branch_is_announced_and_splits_nothing():
    Given(*begun()).when(turn(session={"branch": "fix"})).then(RuntimeSessionChanged, an(TurnRecorded, segment="one"))


def test_a_change_of_session_or_a_compaction_splits_nothing_however_long_the_pause():
    later = {"timestamp": NOON + 9 * DAY}
    Given(*begun()).when(ChangeSession.of(session={"id": "b", "key": "chat"}, **later)).then(
        an(RuntimeSessionChanged, segment="one")
    )
    Given(*begun()).when(RecordCompaction.of(session={"id": "a"}, **later)).then(an(ContextCompacted, segment="one"))


def test_an_alias_leads_to_the_project_that_it_joined():
    alias = Draft(ProjectAliased(former="shop"), "alias", NOON, "store")
    Given(*begun(), alias).when(turn(session={"project": "shop"})).then(an(TurnRecorded, project="store"))


def test_two_sessions_without_a_key_are_two_families():
    Given(*KEYLESS).when(turn(id="b", key=None)).then(
        an(SegmentOpened, reason="initial", family="session:b"), RuntimeSessionChanged, TurnRecorded
    )


def test_one_session_id_under_two_keys_is_two_families_with_their_own_times():
    Given(*begun()).when(turn(NOON - 9 * DAY, key="other")).then(
        an(SegmentOpened, reason="initial", family="other"), RuntimeSessionChanged, an(TurnRecorded, at=NOON - 9 * DAY)
    )


@pytest.mark.parametrize("link", [{"session": {"continues": "a"}}, {"parent": "host:first"}], ids=["clear", "resume"])
def test_a_session_that_follows_another_continues_its_family(link):
    Given(*KEYLESS).when(turn(id="b", key=None, **link)).then(
        an(RuntimeSessionChanged, previous="a"), an(TurnRecorded, family="session:a", segment="one")
    )


def test_a_session_that_starts_from_an_earlier_turn_is_a_fork():
    Given(*KEYLESS, said("second", family="session:a")).when(turn(id="b", key=None, parent="host:first")).then(
        an(SegmentOpened, reason="fork", family="session:b", forked_from=event_id("host:first")),
        RuntimeSessionChanged,
        TurnRecorded,
    )


def test_a_fork_that_the_host_names_points_at_the_last_turn():
    Given(*KEYLESS).when(turn(id="b", key=None, session={"continues": "a", "forked": True})).then(
        an(SegmentOpened, reason="fork", forked_from=event_id("host:first")), RuntimeSessionChanged, TurnRecorded
    )


@pytest.mark.parametrize("aside", [{"agent": "scout"}, {"kind": "heartbeat"}])
def test_a_subagent_or_a_heartbeat_opens_splits_and_freshens_nothing(aside):
    Given().when(turn(**aside)).then(an(TurnRecorded, segment=None))
    Given(*begun()).when(turn(NOON + 9 * HOUR, **aside)).then(an(TurnRecorded, family="chat", segment="one"))
    late = said("aside", NOON + 3 * HOUR)._replace(data=TurnRecorded(turn_id="aside", role="user", **aside))
    Given(*begun(), late).when(turn(NOON + 5 * HOUR)).then(an(SegmentOpened, reason="idle"), TurnRecorded)


def test_a_subagents_late_turn_goes_to_the_segment_that_it_ran_in():
    second = opened("two", NOON + DAY, reason="idle"), said("next", NOON + DAY, segment="two")
    Given(*begun(), *second).when(turn(agent="scout")).then(an(TurnRecorded, segment="one"))


def test_a_key_adopts_the_family_with_its_segment():
    Given(*KEYLESS).when(turn()).then(
        an(FamilyAdopted, former="session:a", family="chat", merged=False),
        an(TurnRecorded, family="chat", segment="one"),
    )


def test_adoption_into_a_known_family_leaves_its_segment_active():
    Given(*KEYLESS, *begun(session="b", segment="theirs")).when(turn()).then(
        an(FamilyAdopted, merged=True), an(RuntimeSessionChanged, previous="b"), an(TurnRecorded, segment="theirs")
    )


def test_a_turn_id_is_unique_in_its_family_and_stays_known_after_adoption():
    Given(*begun()).when(turn(id="b", turn_id="first")).then()
    Given(*begun(family="session:a")).when(turn(turn_id="first")).then(FamilyAdopted)
    Given(*begun()).when(turn(id="b", key="other", turn_id="first")).then(
        SegmentOpened, RuntimeSessionChanged, TurnRecorded
    )


def test_a_hosts_id_is_unique_in_the_store():
    Given(*KEYLESS).when(turn(id="b", key="other", source_key="host:first")).then()


def test_late_blocks_extend_their_turn_at_its_time():
    Given(*begun()).when(turn(NOON + DAY, turn_id="first", revision=1)).then(an(TurnExtended, at=NOON, segment="one"))


@pytest.mark.parametrize(
    ("last", "next_one", "reason"),
    [
        ("02T22:00", "03T09:00", "idle"),
        ("03T03:00", "03T09:00", "daily"),
        ("03T05:00", "03T09:01", "idle"),
        ("03T03:59", "03T04:00", "daily"),
    ],
)
def test_the_split_that_fell_due_first_names_the_reason(last, next_one, reason):
    Given(*begun(to_milliseconds(f"2026-03-{last}Z"))).when(turn(f"2026-03-{next_one}Z")).then(
        an(SegmentOpened, reason=reason, active=True), an(TurnRecorded, segment=NEW)
    )


def test_exactly_the_idle_time_is_not_yet_idle():
    Given(*begun()).when(turn(NOON + 240 * MINUTE)).then(TurnRecorded)


def test_both_splits_can_be_turned_off():
    Given(*begun()).when(turn(NOON + 9 * DAY), idle_minutes=0, daily_hour=-1).then(TurnRecorded)


@pytest.mark.parametrize(
    ("hour", "rollover"),
    [
        (4, "2026-03-28T03:00Z"),  # winter
        (4, "2026-03-29T02:00Z"),  # the night the clocks go forward
        (2, "2026-03-29T01:00Z"),  # 02:00 does not exist that night
        (2, "2025-10-26T00:00Z"),  # 02:00 comes twice, and splits once
    ],
)
def test_the_daily_hour_is_local_through_daylight_saving(hour, rollover):
    at, berlin = to_milliseconds(rollover), {"daily_hour": hour, "zone": ZoneInfo("Europe/Berlin")}
    Given(*begun(at - 70 * MINUTE)).when(turn(at - MINUTE), **berlin).then(TurnRecorded)
    Given(*begun(at - MINUTE)).when(turn(at), **berlin).then(an(SegmentOpened, reason="daily"), TurnRecorded)
    Given(*begun(at)).when(turn(at + 130 * MINUTE), **berlin).then(TurnRecorded)


@pytest.mark.parametrize(
    ("stated", "effective"),
    [(NOON - HOUR, NOON), (NOON + 9 * HOUR, NOON + HOUR), (None, NOON + HOUR)],
    ids=["before the previous turn", "ahead of the clock", "none"],
)
def test_a_turns_time_is_held_between_its_sessions_previous_turn_and_now(stated, effective):
    Given(*begun()).when(turn(stated), now=NOON + HOUR).then(an(TurnRecorded, at=effective, stated_at=stated))


def test_a_date_far_in_the_future_splits_nothing_even_on_a_sessions_first_turn():
    Given(*begun()).when(turn("2099-01-01T00:00Z", id="b")).then(
        RuntimeSessionChanged, an(TurnRecorded, at=NOON, segment="one")
    )


def test_present_work_follows_a_clock_that_was_a_little_ahead_and_not_one_that_was_wrong():
    Given(*begun(NOON + HOUR)).when(turn(None, id="b"), now=NOON).then(
        RuntimeSessionChanged, an(TurnRecorded, at=NOON + HOUR, segment="one")
    )
    Given(*begun(NOON + 9 * DAY)).when(turn(None), now=NOON).then(
        an(SegmentOpened, reason="idle", active=True), an(TurnRecorded, at=NOON)
    )


def test_a_session_older_than_the_active_segment_forms_a_closed_one():
    Given(*begun()).when(turn(NOON - DAY, id="old")).then(
        an(SegmentOpened, reason="backfill", active=False),
        an(RuntimeSessionChanged, previous=None),
        an(TurnRecorded, segment=NEW, at=NOON - DAY),
    )


def test_late_history_has_its_own_sessions_and_splits_and_leaves_the_active_segment_alone():
    then, old = NOON - DAY, {"session": "old"}
    history = Given(
        *begun(),
        opened("past", then, reason="backfill", active=False, **old),
        joined("old", then, segment="past"),
        said("long ago", then, segment="past", **old),
    )
    history.when(turn(then + MINUTE, id="older")).then(RuntimeSessionChanged, an(TurnRecorded, segment="past"))
    history.when(turn(then + 5 * HOUR, id="old")).then(an(SegmentOpened, reason="idle", active=False), TurnRecorded)
    history.when(Split.of(key="chat", timestamp=then + HOUR)).then(an(SegmentOpened, reason="reset", active=False))
    history.when(turn()).then(an(TurnRecorded, segment="one"))


def test_a_split_opens_a_segment_at_once_and_once_for_each_request():
    split = Split.of(key="chat", request_id="r1", timestamp=NOON + MINUTE)
    Given(*begun()).when(split).then(an(SegmentOpened, reason="reset", active=True, project="shop"))
    Given(*begun(), opened("two", reason="reset")._replace(source_key="split:chat\nr1")).when(split).then()


def test_an_undated_split_falls_between_dated_turns():
    Given(*begun()).when(Split.of(key="chat")).then(an(SegmentOpened, since=NOON))
    Given(*begun(), opened("two", NOON + 30 * DAY, reason="reset", since=NOON)).when(turn()).then(
        an(TurnRecorded, segment="two")
    )


def test_a_session_with_no_key_is_split_by_its_id():
    Given(*KEYLESS).when(Split.of(key="a")).then(an(SegmentOpened, family="session:a"))
