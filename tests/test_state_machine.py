"""A state machine that drives every command against a small model, and checks the seven invariants of the design."""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from freezegun import freeze_time
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from continuity import Continuity, ContinuityError
from continuity.api.door_access import DoorAccess
from continuity.commands.turns.record import AbandonTurns, RecordTurn
from continuity.projections.tables.handoffs import handoffs_where
from continuity.projections.tables.turns import turns_where
from tests.disk import files_holding, tamper

WORDS = ["walrus", "quince", "fjord", "zither"]
# Each session keeps to one family and project. Two share a family, so their turn ids can collide.
PLACES = {"s1": ("desk", "shop"), "s2": ("desk", "shop"), "s3": ("phone", "farm")}

sessions = st.sampled_from(sorted(PLACES))
projects = st.sampled_from(["shop", "farm"])
words = st.sampled_from(WORDS)
texts = st.lists(words, min_size=1, max_size=3).map(" ".join)
picks = st.integers(0, 99)
turn_fields = st.fixed_dictionaries(
    {
        "session_id": sessions,
        "role": st.sampled_from(["user", "assistant"]),
        "content": texts,
        "turn_id": st.integers(0, 15).map(str),
        "embedding": st.sampled_from([None, [1.0, 0.0], [0.6, 0.8]]),
        "minutes_ago": st.sampled_from([0, 0, 30, 3000, -3000]),
    }
)


@dataclass
class ModelTurn:
    session: str
    time: datetime
    content: str | None  # None once it is erased
    revision: int = 0
    frozen: bool = False  # an erasure has touched it


def pick(items, number):
    return list(items)[number % len(items)]


def answers(memory, as_of=None):
    """What the reads say. `restore` is asked for its sections, since its text states the moment asked about."""
    return (
        memory.segments(as_of=as_of),
        memory.recall("walrus fjord", as_of=as_of).hits,
        memory.recall("quince", embedding=[0.6, 0.8], as_of=as_of).hits,
        memory.restore("quince zither", as_of=as_of).sections,
        memory.entity("shop", as_of=as_of).name,
        memory.overlay("structural", as_of=as_of),
        memory.log(as_of=as_of),
    )


def stored_turns(memory, as_of=None):
    turns = memory._store.ask(lambda scope: turns_where(scope.view, "TRUE"), as_of)
    return {(turn.family, turn.turn_id): turn.content for turn in turns}


class Store(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.home = self.folder / "home"
        self.freezer = freeze_time("2026-03-10T10:00Z")
        self.clock = self.freezer.start()
        self.memory, self.onlooker = Continuity(self.home), Continuity(self.home)
        self.names = map(str, count())
        self.turns = {}  # by family and turn id
        self.handoffs = {}  # by project and id; None once erased
        self.last_at = {}  # by session
        self.deliveries = []
        self.envelopes = []

    def teardown(self):
        self.memory.close()
        self.onlooker.close()
        self.freezer.stop()
        shutil.rmtree(self.folder)

    def deliver(self, delivery):
        """3: a handler only appends, and another connection finds its event once it has returned."""
        projected = self.sql("views.db", "SELECT * FROM checkpoints") if self.envelopes else None
        receipt = delivery()
        assert self.sql("log.db", "SELECT max(position) FROM events")[0][0] >= receipt.position
        assert projected is None or projected == self.sql("views.db", "SELECT * FROM checkpoints")
        self.deliveries.append(delivery)
        return receipt

    def sql(self, file, query):
        with closing(sqlite3.connect(self.home / file)) as db:
            return db.execute(query).fetchall()

    def live_turns(self):
        return {key: turn for key, turn in self.turns.items() if turn.content}

    def expect_turn(self, fields):
        """Add the turn to the model, and return the fields to send and whether it is a duplicate."""
        session, now = fields["session_id"], datetime.now(UTC)
        family, project = PLACES[session]
        stated = now - timedelta(minutes=fields["minutes_ago"])
        if stated > now and session in self.last_at:
            stated = now  # where such a date lands depends on the splits, which the model does not know
        key = (family, fields["turn_id"])
        if not (duplicate := key in self.turns):
            self.last_at[session] = max(min(stated, now), self.last_at.get(session, min(stated, now)))
            self.turns[key] = ModelTurn(session, self.last_at[session], fields["content"])
        sent = {name: value for name, value in fields.items() if name != "minutes_ago"}
        return sent | {"session_key": family, "project": project, "timestamp": stated}, duplicate

    @initialize(batch=st.lists(turn_fields, min_size=2, max_size=6))
    def begin(self, batch):
        self.record_turns(batch)

    @rule(fields=turn_fields)
    def record_turn(self, fields):
        sent, duplicate = self.expect_turn(fields)
        assert self.deliver(lambda: self.memory.record_turn(**sent)).duplicate == duplicate

    @rule(batch=st.lists(turn_fields, min_size=1, max_size=4))
    def record_turns(self, batch):
        sent, duplicates = zip(*map(self.expect_turn, batch), strict=True)
        assert tuple(receipt.duplicate for receipt in self.memory.record_turns(sent)) == duplicates

    @rule(number=picks, text=texts)
    def extend_turn(self, number, text):
        (family, turn_id), turn = pick(self.turns.items(), number)
        turn.revision += 1
        grown = f"{turn.content} {text}"
        session = {"id": turn.session, "key": family}
        fields = {"role": "assistant", "content": grown, "turn_id": turn_id, "revision": turn.revision}
        self.memory._store.handle([RecordTurn.of(session=session, **fields)])
        turn.content = turn.content if turn.frozen else grown

    @rule(number=picks)
    def abandon_turn(self, number):
        self.memory._store.handle([AbandonTurns.of(source_keys=["turn:{}\n{}".format(*pick(self.turns, number))])])

    @rule(session=sessions, reason=st.sampled_from(["reset", "idle", "daily"]))
    def split(self, session, reason):
        family, request = PLACES[session][0], next(self.names)
        receipt = self.deliver(lambda: self.memory.split(family, reason, request_id=request))
        assert [each.segment_key for each in self.memory.segments(family) if each.active] == [receipt.segment_key]

    @rule(session=sessions)
    def change_session(self, session):
        before = len(self.memory.segments(PLACES[session][0]))
        self.memory.change_session(PLACES[session][0], session)
        assert len(self.memory.segments(PLACES[session][0])) == max(before, 1)

    @rule(number=picks, text=texts)
    def record_compaction(self, number, text):
        self.memory.record_compaction(pick(self.turns.values(), number).session, text)

    @rule(project=projects, handoff_id=st.sampled_from("ab"), text=texts)
    def save_handoff(self, project, handoff_id, text):
        markdown, now = f"## WORK\n{text}\n## DECISIONS\n- choice {next(self.names)}", datetime.now(UTC)
        self.deliver(lambda: self.memory.save_handoff(markdown, project, handoff_id=handoff_id, timestamp=now))
        self.handoffs[project, handoff_id] = markdown

    @rule(name=st.none() | words, project=projects)
    def set_entity(self, name, project):
        self.memory.set_entity(name, project)
        assert self.memory.entity(project).name == name

    @rule(text=texts)
    def serve_restore(self, text):
        restored = self.memory.restore(text)
        DoorAccess(self.memory).record_served("test", restored.basis, restored.marks, restored.tokens, project="shop")

    @precondition(lambda self: self.live_turns())
    @rule(number=picks)
    def compact(self, number):
        session = pick(self.live_turns().values(), number).session
        try:
            self.memory.compact(session)
        except ContinuityError as error:
            assert "no turns to compact" in str(error)

    @precondition(lambda self: self.live_turns())
    @rule(number=picks)
    def supersede(self, number):
        turn = pick(self.memory._store.ask(lambda scope: turns_where(scope.view, "TRUE")), number)
        self.memory.supersede(turn.mark)

    @rule(project=projects, text=st.none() | texts)
    def describe_overlay(self, project, text):
        self.memory.describe_overlay("security", text, project)

    @rule(batch=st.lists(turn_fields, min_size=1, max_size=3))
    def import_lines(self, batch):
        sent, duplicates = zip(*map(self.expect_turn, batch), strict=True)
        path = self.folder / f"{next(self.names)}.jsonl"
        path.write_text("".join(json.dumps(fields, default=str) + "\n" for fields in sent))
        assert self.memory.import_paths(path).new == duplicates.count(False)

    @rule(minutes=st.sampled_from([1, 300, 1500]))
    def wait(self, minutes):
        self.clock.tick(timedelta(minutes=minutes))

    @rule()
    def analyze(self):
        self.memory.analyze()
        assert self.memory.analyze().turns == 0

    @rule(word=words)
    def forget_text(self, word):
        """7"""
        assert not self.memory.forget(word).pending
        for turn in self.live_turns().values():
            turn.frozen |= word in turn.content
            turn.content = turn.content.replace(word, "[forgotten]")
        self.handoffs = {key: text and text.replace(word, "[forgotten]") for key, text in self.handoffs.items()}
        assert files_holding(self.home, word[:-1]) == []

    @rule(number=picks, by=st.sampled_from(["session_id", "family", "project", "since"]))
    def forget_whole(self, number, by):
        def traits(turn):
            family, project = PLACES[turn.session]
            return {"session_id": turn.session, "family": family, "project": project, "since": turn.time}

        value = traits(pick(self.turns.values(), number))[by]
        only_turns = {"session_id": pick(self.turns.values(), number).session} if by == "since" else {}
        self.memory.forget(**{by: value}, **only_turns)
        for turn in self.turns.values():
            in_range = by == "since" and turn.session == only_turns["session_id"] and turn.time >= value
            if in_range or (by != "since" and traits(turn)[by] == value):
                turn.content, turn.frozen = None, True
        self.handoffs = {key: None if key[0] == value else text for key, text in self.handoffs.items()}

    @precondition(lambda self: self.live_turns())
    @rule(number=picks)
    def forget_turn(self, number):
        (family, turn_id), turn = pick(self.live_turns().items(), number)
        assert self.memory.forget(turn=turn_id, family=family).turns == 1
        turn.content, turn.frozen = None, True

    @precondition(lambda self: self.deliveries)
    @rule(number=picks)
    def delivering_twice_changes_nothing(self, number):
        """4"""
        assert pick(self.deliveries, number)().duplicate
        assert len(self.memory.log()) == len(self.envelopes)

    @rule()
    def the_log_is_the_only_truth(self):
        """1 and 2: it all comes back from a copy of the log, with no model and under other timeouts."""
        self.memory.flush()
        copy = self.memory.backup(self.folder / next(self.names))
        with Continuity(copy.path, idle_minutes=1, daily_hour=-1, embedder="no/such-model") as rebuilt:
            rebuilt.replay()
            assert "embedder" not in vars(rebuilt._store)
            assert files_in(Path(copy.path)) == files_in(self.home)
        with Continuity(copy.path) as rebuilt:
            assert answers(rebuilt) == answers(self.memory)
        assert self.memory.verify(copy.head).problems == []

    @rule()
    def reopen_and_replay(self):
        before = answers(self.memory)
        self.memory.close()
        self.memory = Continuity(self.home)
        self.memory.replay()
        assert answers(self.memory) == before

    @rule(number=picks)
    def the_past_by_position_is_a_shorter_log(self, number):
        """5, where the shorter log keeps the erasures' effect, as the one exception asks."""
        position = number % (len(self.envelopes) + 1)
        copy = Path(self.memory.backup(self.folder / next(self.names)).path)
        tamper(copy / "log.db", f"DELETE FROM events WHERE position > {position}; DELETE FROM heads")
        with Continuity(copy) as shorter:
            assert answers(self.memory, position) == answers(shorter)

    @rule(number=picks)
    def the_past_by_time_is_what_had_happened(self, number):
        """5"""
        moment = pick(self.turns.values(), number).time
        expected = {key: turn.content for key, turn in self.live_turns().items() if turn.time <= moment}
        assert stored_turns(self.memory, moment) == expected

    @invariant()
    def reads_see_all_acknowledged_writes(self):
        """6"""
        assert stored_turns(self.onlooker) == {key: turn.content for key, turn in self.live_turns().items()}
        sql = "SELECT markdown FROM handoffs WHERE position = :at"
        handoffs = self.onlooker._store.ask(
            lambda scope: {
                (each.project, each.handoff_id): scope.view.value(sql, at=each.position)
                for each in handoffs_where(scope.view, "TRUE")
            }
        )
        assert handoffs == {key: text for key, text in self.handoffs.items() if text}

    @invariant()
    def envelopes_are_permanent_and_hold_no_text(self):
        """7"""
        envelopes = self.sql("log.db", "SELECT * FROM events ORDER BY position")
        assert envelopes[: len(self.envelopes)] == self.envelopes
        assert not any(word in str(envelopes) + str(self.sql("log.db", "SELECT * FROM heads")) for word in WORDS)
        self.envelopes = envelopes


def files_in(home):
    return {path.relative_to(home): path.read_bytes() for path in home.glob("*/**/*") if path.is_file()}


TestInvariants = Store.TestCase
TestInvariants.settings = settings(
    max_examples=int(os.environ.get("MODEL_ROUNDS", 10)),
    stateful_step_count=25,
    phases=[Phase.generate],  # shrinking a run of real stores takes minutes
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def test_a_commit_is_synced_before_it_is_acknowledged(memory):
    """3: no kill can show this, since the kernel outlives the process."""
    assert memory._store.log.file.connection.execute("PRAGMA synchronous").fetchone() == (2,)
