"""What `sql` reads, what it refuses, and how a runaway query ends."""

import re
import shutil
import threading
from pathlib import Path

import pytest

from continuity import Continuity, ContinuityError
from continuity.projections.view import Hidden
from continuity.queries.audit import sql
from tests.sources.histories import ClaudeSession, iso, write

# A public promise: a view may gain columns at its end, and must never lose or move one.
COLUMNS = {
    "turns": "mark position time project family segment session turn_id role kind agent speaker abandoned content",
    "tool_calls": "mark number time project family name input output error rejected",
    "segments": "mark time project family segment reason active",
    "handoffs": "mark position time written_at project family segment handoff_id number version title content",
    "events": "mark position time recorded_at project family segment session id type facts summary",
}
MANUAL = (Path(__file__).parents[2] / "docs" / "sql.md").read_text(encoding="utf-8")
ENDLESS = "with recursive n(x) as (select 1 union all select x + 1 from n)"
FAILED = {"name": "Bash", "input": {"command": "pytest kiln"}, "output": "1 failed", "error": True}


def at(minute):
    return f"2026-03-14T10:{minute:02}:00.000Z"


def history(memory):
    """Yield the position after each step."""
    yield memory.record_turn("s1", "user", "Fire the kiln.", project="pots", timestamp=at(0), turn_id="a").position
    yield memory.record_turn("s1", "assistant", "Testing.", tools=[FAILED], timestamp=at(1)).position
    yield memory.save_handoff("# Kiln\nCone 6.", "pots", handoff_id="kiln", timestamp=at(2)).position
    yield memory.record_turn("s2", "user", "Sow beans.", "garden", "beds", timestamp=at(3)).position
    yield memory.save_handoff("# Kiln\nCone 10.", "pots", handoff_id="kiln", timestamp=at(4)).position
    yield memory.split("garden", timestamp=at(5)).position
    yield memory.change_session("studio", "s1").position


@pytest.fixture
def filled(memory):
    list(history(memory))
    return memory


def everything(memory, as_of=None):
    return {view: memory.sql(f"select * from {view}", as_of).rows for view in COLUMNS}


def refusal(memory, query):
    with pytest.raises(ContinuityError) as raised:
        memory.sql(query)
    return str(raised.value)


@pytest.mark.parametrize("view", COLUMNS)
def test_a_view_has_the_pinned_columns_which_the_manual_lists(memory, view):
    result = memory.sql(f"select * from {view}")
    assert (result.columns, result.rows) == (COLUMNS[view].split(), [])
    assert re.findall(r"`(\w+)`", re.search(rf"^\| `{view}` (.*)", MANUAL, re.MULTILINE)[1]) == result.columns


def test_the_manuals_examples_answer(filled):
    failing, commands, prompts, late = (filled.sql(each).rows for each in re.findall(r"```sql\n([^`]+)", MANUAL))
    assert failing == [["Bash", 1, 1]]
    assert [row[1:] for row in commands] == [["pytest kiln", "Testing."]]
    assert sorted(prompts) == [["beds", at(3), "Sow beans."], ["pots", at(0), "Fire the kiln."]]
    assert ["turn_recorded", 3] in late


def test_rows_have_marks_that_open_and_the_keys_of_today(filled):
    [[mark, *turn]] = filled.sql("select mark, time, project, family, session from turns where turn_id = 'a'").rows
    assert turn == [at(0), "pots", "studio", "s1"]
    assert "Fire the kiln." in filled.show(mark, around=0).text
    assert filled.sql("select family, summary from events where type = 'turn_recorded' order by position").rows == [
        ["studio", "user: Fire the kiln."],
        ["studio", "assistant: Testing."],
        ["garden", "user: Sow beans."],
    ]
    assert filled.sql("select time, family, reason, active from segments order by time").rows == [
        [at(0), "studio", "initial", 1],
        [at(3), "garden", "initial", 0],
        [at(5), "garden", "reset", 1],
    ]


def test_as_of_a_position_every_view_is_as_it_was_then(home, log_url):
    with Continuity(home, log_url=log_url) as memory:
        then = {0: everything(memory)} | {position: everything(memory) for position in history(memory)}
        assert all(then[max(then)].values())
        assert {position: everything(memory, position) for position in then} == then


def test_as_of_a_time_a_handoff_has_the_version_that_it_had(filled):
    versions = [filled.sql("select version, content from handoffs", at(minute)).rows for minute in (1, 3, 4)]
    assert versions == [[], [[1, "# Kiln\nCone 6."]], [[2, "# Kiln\nCone 10."]]]
    for view in COLUMNS:
        assert filled.sql(f"select max(time) <= '{at(2)}' from {view}", at(2)).rows == [[1]]


def test_a_result_counts_from_when_it_arrived(memory, tmp_path):
    session = ClaudeSession()
    session.user("Run the tests.")
    session.call("Bash", {"command": "pytest"})
    session.result("stuck", is_error=True)
    *waiting, result = session.records
    memory.import_paths(write(tmp_path / "s.jsonl", waiting))
    before = memory.status().position
    memory.import_paths(write(tmp_path / "s.jsonl", [*waiting, result | {"timestamp": iso(780)}]))

    calls = [memory.sql("select output, error from tool_calls", each).rows for each in (before, iso(300), iso(900))]
    assert calls == [[[None, 0]], [[None, 0]], [["stuck", 1]]]
    assert "stuck" not in repr(everything(memory, iso(300)))


def test_a_rewound_turn_is_abandoned(memory, tmp_path):
    session = ClaudeSession()
    session.chat("Start.", "Started.", "Go left.", "Went left.")
    session.user("Go right.")
    session.records[-1]["parentUuid"] = session.records[1]["uuid"]
    memory.import_paths(session.save(tmp_path))
    assert memory.sql("select content from turns where abandoned order by position").rows == [
        ["Go left."],
        ["Went left."],
    ]


def test_what_was_forgotten_shows_at_no_moment(filled):
    before = filled.status().position
    filled.forget("kiln")
    filled.forget(family="garden")
    for as_of in (None, before, at(3)):
        assert not re.search("(fire the|pytest|#) kiln|beans", repr(everything(filled, as_of)), re.IGNORECASE)
    assert filled.sql("select content from turns where turn_id = 'a'").rows == [["Fire the [forgotten]."]]


@pytest.mark.parametrize("hidden", [Hidden(projects=frozenset({"beds"})), Hidden(families=frozenset({"garden"}))])
def test_what_a_reader_must_not_see_is_in_no_view(filled, hidden):
    filled._store.hide = lambda scope: hidden
    shown = everything(filled)
    assert all(shown.values())
    assert not re.search("beds|garden|beans", repr(shown))


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("select count(*) from turns", 3),
        ("SELECT COUNT(Content) FROM main.Turns; -- all", 3),
        ("select count(*) from turns join segments using (segment)", 3),
        ("select count(*) from turns natural join tool_calls", 1),
        ("select count(*) from turns where mark in (select mark from tool_calls)", 1),
        ("select value from tool_calls, json_each(input)", "pytest kiln"),
        ("select count(*) from tool_calls, json_tree(input)", 2),
        (f"{ENDLESS} select count(*) from (select x from n limit 7)", 7),
        ("with two as materialized (values (1), (2)) select count(*) from two", 2),
    ],
)
def test_a_query_finds_all_that_it_reads(filled, query, answer):
    assert filled.sql(query).rows == [[answer]]


@pytest.mark.parametrize(
    "query",
    [
        "delete from turns",
        "with one as (select 1) insert into turns (content) select * from one returning content",
        "drop table turns",
        "create temp table mine (a)",
        "attach 'other.db' as other",
        "vacuum into 'other.db'",
        "vacuum into (select 'other.db')",
        "pragma query_only = off",
        "begin",
        "select load_extension('other')",
        "select * from pragma_database_list",
        "select * from sqlite_master",
        "select count(*) from sqlite_schema",
        "select rowid from turns",
    ],
)
def test_only_reading_the_views_is_allowed(filled, tmp_path, monkeypatch, query):
    monkeypatch.chdir(tmp_path)
    before = everything(filled)
    assert "only a SELECT" in refusal(filled, query)
    assert everything(filled) == before
    assert [each.name for each in tmp_path.iterdir()] == ["home"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (" ;\n", "empty"),
        ("selct\n1", "syntax error"),
        ("select 'open\nquote", "unrecognized token"),
        ("select 1; select 2", "one statement"),
        ("select * from marks", "no such table: marks"),
        ("select * from bodies", "no such table: bodies"),
        ("select text from turns", "turns has mark, position"),
        ("select ?", "bindings"),
        ("select json('{')", "malformed JSON"),
    ],
)
def test_a_mistake_is_one_line_that_names_the_views(memory, query, cause):
    line = refusal(memory, query)
    assert cause in line and ", ".join(COLUMNS) in line and "\n" not in line


def test_a_huge_result_is_an_error(memory, monkeypatch):
    monkeypatch.setattr(sql, "MAX_ROWS", 100)
    monkeypatch.setattr(sql, "MAX_RESULT_BYTES", 1 << 20)
    assert len(memory.sql(f"{ENDLESS} select x from n limit 100").rows) == 100
    assert "limit of 100 rows" in refusal(memory, f"{ENDLESS} select x from n")
    assert "limit of 1 MB" in refusal(memory, f"{ENDLESS} select zeroblob(100000) from n")
    assert "too big" in refusal(memory, "select zeroblob(100000000)")


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_an_endless_query_is_stopped(memory, monkeypatch, seconds):
    monkeypatch.setattr(sql, "MAX_SECONDS", seconds)
    assert "was stopped after" in refusal(memory, f"{ENDLESS} select count(*) from n")


def test_the_store_is_free_while_a_query_runs(filled, monkeypatch):
    fetch, erased = sql.SqlQuery._fetch, []

    def fetch_after_an_erasure(query):
        other = threading.Thread(target=lambda: erased.append(filled.forget("beans")), daemon=True)
        other.start()
        other.join(20)
        return fetch(query)

    monkeypatch.setattr(sql.SqlQuery, "_fetch", fetch_after_an_erasure)
    assert filled.sql("select count(*) from turns").rows == [[3]]
    assert [(each.turns, each.pending) for each in erased] == [(1, False)]


@pytest.mark.parametrize("kept", sorted((Path(__file__).parents[1] / "kept_stores").glob("*.db")), ids=lambda p: p.stem)
def test_a_released_store_is_read_whole(home, kept):
    home.mkdir()
    shutil.copy(kept, home / "log.db")
    with Continuity(home) as memory:
        rows, status = everything(memory), memory.status()
        assert (len(rows["turns"]), len(rows["events"])) == (status.turns, status.position)
