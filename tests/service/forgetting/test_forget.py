import html
import json
import random
import shlex
import sqlite3
import struct
from urllib.parse import quote, quote_plus

import pytest

from continuity import Continuity, ContinuityError
from continuity.api.door_access import DoorAccess
from continuity.commands.turns.record import RecordTurn
from continuity.projections.tables.turns import turns_where
from tests.disk import files_holding

WORD = "quokkaberry"
MARCH, APRIL = "2026-03-10T10:00Z", "2026-04-10T10:00Z"


def contents(memory, as_of=None):
    return [turn.content for turn in memory._store.ask(lambda scope: turns_where(scope.view, "TRUE"), as_of)]


def fill(memory):
    memory.record_turn("a", "user", f"{WORD} jam", turn_id="1", session_key="ka", project="pa", timestamp=MARCH)
    memory.record_turn("b", "user", "plain bread", turn_id="2", session_key="kb", project="pb", timestamp=APRIL)
    memory.flush()


@pytest.mark.parametrize(
    "what",
    [
        {"turn": "1"},
        {"turn": "t3"},
        {"session_id": "a"},
        {"family": "ka"},
        {"project": "pa"},
        {"since": "2026-03-01", "until": "2026-04-01"},
    ],
)
def test_each_way_of_naming_a_turn_erases_it_and_no_other(memory, home, what):
    fill(memory)
    assert files_holding(home, WORD)
    result = memory.forget(**what)
    assert (result.turns, result.projects, result.pending) == (1, ["pa"], False)
    assert files_holding(home, WORD) == []
    assert contents(memory) == ["plain bread"]
    assert memory.verify().ok


def test_a_text_goes_from_every_place_that_can_hold_it_and_the_rest_stays(memory, home):
    tool = {"name": f"{WORD}_tool", "input": {WORD: [{"q": WORD.upper()}]}, "output": f"no {WORD}"}
    memory.record_turn("a", "assistant", f"one {WORD.title()} two", speaker=WORD, tools=[tool], project="pa")
    memory.record_turn("b", "user", f"{WORD}s elsewhere", project="pb")
    memory.record_compaction("a", f"They spoke of {WORD}.")
    memory.save_handoff(f"# HANDOFF S1 — {WORD}\n## WORK\nfirst {WORD}")
    memory.save_handoff("# HANDOFF S1\n## WORK\nsecond edition")
    memory.set_entity(WORD)
    memory.flush()
    result = memory.forget(WORD)
    assert (result.turns, result.handoffs, result.others) == (2, 1, 2)
    assert files_holding(home, WORD[:-2]) == []  # its stem too
    assert contents(memory) == ["one [forgotten] two", "[forgotten]s elsewhere"]
    assert files_holding(home / "handoffs", "second edition")
    assert memory.verify().ok


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("Rene\u0301e", "RENÉE"),
        ("12 Elm\n  Street", "12 elm street\r\n"),
        ('C:\\keys\\"a"', 'c:\\keys\\"a"'),
        ("身份证号", "身份证号"),
        ("a.*(b", "a.*(b"),
    ],
)
def test_a_text_is_found_however_it_is_cased_composed_or_wrapped(memory, stored, asked):
    memory.record_turn("a", "user", f"<{stored}>")
    memory.forget(asked)
    assert contents(memory) == ["<[forgotten]>"]


SPELLINGS = {
    "JSON": lambda text: json.dumps(text)[1:-1],
    "JSON with escaped slashes": lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    "JSON in JSON": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "wrapped JSON": lambda text: json.dumps(text.upper().replace(" ", "\r\n\t"))[1:-1],
    "URL": lambda text: quote(text, safe=""),
    "URL in URL": lambda text: quote(quote(text)),
    "form": quote_plus,
    "form in URL": lambda text: quote(quote_plus(text)),
    "JSON in URL": lambda text: quote(json.dumps(text)[1:-1]),
    "HTML in Go's JSON": lambda text: json.dumps(html.escape(text))[1:-1].replace("&", "\\u0026"),
    "SQL and CSV": lambda text: text.replace("'", "''").replace('"', '""'),
    "quoted for a shell": lambda text: shlex.quote(text)[1:-1],
    "quoted by a shell": lambda text: text.replace("'", "'\\''"),
    "every byte": lambda text: "".join(f"%{byte:02x}" for byte in text.encode()),
    "HTML": lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
    "Python": lambda text: ascii(text)[1:-1],
    "bytes": lambda text: repr(text.encode())[2:-1],
    "shell": lambda text: text.replace(" ", "\\ ").replace("&", "\\&"),
}


@pytest.mark.parametrize("text", ["Søren Café", "Nia O'Neill", "張三 🦊", 'k/9+x="a&b" 50%', "C:\\Users\\ines"])
def test_a_text_is_found_however_it_is_escaped(memory, text):
    for spell in SPELLINGS.values():
        memory.record_turn("a", "user", f"<{spell(text)}>")
    memory.forget(text)
    assert dict(zip(SPELLINGS, contents(memory), strict=True)) == dict.fromkeys(SPELLINGS, "<[forgotten]>")


def test_a_plus_sign_between_spaces_is_no_space(memory):
    memory.record_turn("a", "user", "first + last")
    assert memory.forget("first last").is_empty


def test_a_word_that_is_also_a_field_name_or_part_of_the_marker_breaks_nothing(memory):
    memory.record_turn("a", "user", "content we got")
    for word in ("content", "got", "got"):
        memory.forget(word)
    assert contents(memory) == ["[forgotten] we [forgotten]"]
    assert memory.verify().ok


def test_it_stays_forgotten_after_a_replay_a_new_delivery_and_as_of_the_past(memory, home):
    def deliver():
        fill(memory)
        for revision in (1, 2):
            grown = {"session": {"id": "c"}, "role": "assistant", "content": f"{WORD} " * revision, "turn_id": "3"}
            memory._store.handle([RecordTurn.of(**grown, revision=revision)])
        return memory.save_handoff(f"## WORK\n{WORD}").position

    before = deliver()
    memory.forget(WORD)
    deliver()
    memory.replay()
    assert contents(memory, before) == ["[forgotten] jam", "plain bread", "[forgotten] [forgotten] "]
    assert files_holding(home, WORD) == []


def test_a_turn_that_got_the_text_late_does_not_get_it_back_by_growing(memory, home):
    def deliver(revision, content):
        turn = {"session": {"id": "a"}, "role": "assistant", "turn_id": "1"}
        memory._store.handle([RecordTurn.of(**turn, content=content, revision=revision)])

    deliver(1, "first")
    deliver(2, f"first {WORD}")
    memory.forget(WORD)
    deliver(3, f"first {WORD} third")
    assert contents(memory) == ["first [forgotten]"]
    assert memory.verify().ok


def test_a_supplied_vector_goes_with_its_text(memory, home):
    vector = [0.123456, -0.654321, 0.777777]
    memory.record_turn("a", "user", WORD, embedding=vector)
    assert files_holding(home, struct.pack("<3f", *vector))
    memory.forget(WORD)
    assert files_holding(home, struct.pack("<3f", *vector)) == []
    assert memory.verify().ok


def test_a_summary_that_may_retell_an_erased_turn_goes_with_it(memory, home):
    memory.record_turn("a", "user", "my diagnosis", turn_id="1")
    memory.record_compaction("a", f"The user has {WORD}.")
    memory.record_compaction("b", "An unrelated summary.")
    memory.forget(turn="1")
    assert files_holding(home, WORD) == []
    assert files_holding(home, "unrelated summary")


def test_a_handoff_goes_in_all_its_versions(memory, home):
    memory.save_handoff(f"## WORK\n{WORD}", handoff_id="note")
    latest = memory.save_handoff(f"## WORK\n{WORD} again", handoff_id="note")
    memory.save_handoff("## WORK\nanother note")
    assert memory.forget(handoff=f"h{latest.position}").handoffs == 1
    assert files_holding(home, WORD) == []
    assert files_holding(home / "handoffs", "another note")


def test_rows_that_were_moved_between_pages_leave_no_copy(memory, home):
    """With these sizes, SQLite 3.40's `secure_delete` alone leaves one."""
    rng = random.Random(2)
    sessions = (rng.randrange(3) for _ in range(300))
    memory.record_turns(
        {"session_id": f"s{n}", "role": "user", "content": f"quokka{n}x " * rng.randrange(1, 60)} for n in sessions
    )
    for n in range(2):
        memory.forget(session_id=f"s{n}")
        assert files_holding(home, f"quokka{n}x") == []


def test_another_open_store_stops_returning_the_text_and_goes_on_writing(memory, home):
    fill(memory)
    with Continuity(home) as other:
        assert len(contents(other)) == 2
        assert not memory.forget(session_id="a").pending
        other.record_turn("b", "user", "more bread")
        assert contents(other) == ["plain bread", "more bread"]
    assert files_holding(home, WORD) == []


def test_a_reader_of_old_pages_makes_it_pending_until_the_next_open(memory, home, monkeypatch):
    monkeypatch.setattr("continuity.events.backends.sqlite_file._CHECKPOINT_WAIT_MS", 10)
    fill(memory)
    reader = sqlite3.connect(home / "log.db", isolation_level=None)
    reader.execute("BEGIN")
    reader.execute("SELECT * FROM bodies").fetchall()
    assert memory.forget(WORD).pending
    assert files_holding(home, WORD) and WORD not in str(contents(memory))
    assert "pending" in memory.verify().problems[0]
    reader.close()
    with Continuity(home):
        assert files_holding(home, WORD) == []


def test_what_is_written_while_the_user_reads_the_preview_is_covered(memory, home):
    memory.record_turn("a", "user", f"{WORD} and marmalade")

    def meanwhile(preview):
        memory.record_turn("a", "user", f"{WORD} again")
        return memory.forget("marmalade").turns == 1

    DoorAccess(memory).forget(meanwhile, text=WORD)
    assert contents(memory) == ["[forgotten] and [forgotten]", "[forgotten] again"]


def test_a_dry_run_or_a_miss_appends_nothing(memory):
    fill(memory)
    head = memory.verify().head
    assert [excerpt.text for excerpt in memory.forget(WORD, dry_run=True).excerpts] == ["[forgotten] jam"]
    assert memory.forget("absent").position is None
    assert memory.verify().head == head


@pytest.mark.parametrize(
    ("what", "message"),
    [
        ({}, "say what to forget"),
        ({"text": " "}, "must not be empty"),
        ({"project": ""}, "must not be empty"),
        ({"turn": "9"}, "there is no turn"),
        ({"turn": "1"}, "fits several turns"),
        ({"since": APRIL, "until": MARCH}, "swap them"),
        ({"until": "soon"}, "is not a time"),
    ],
)
def test_a_doubtful_request_erases_nothing(memory, what, message):
    fill(memory)
    memory.record_turn("c", "user", "same id", turn_id="1")
    with pytest.raises(ContinuityError, match=message):
        memory.forget(**what)
    assert len(contents(memory)) == 3


def test_the_command_previews_with_the_text_masked_and_asks(memory, home, cli):
    fill(memory)
    declined = cli("forget", "--text", WORD, stdin="n\n", status=1)
    assert "[forgotten] jam" in declined.stderr and WORD not in declined.stdout + declined.stderr
    assert files_holding(home, WORD)
    agreed = cli("forget", "--text", WORD, stdin="y\n")
    assert "Forgot 1 turn" in agreed.stdout and "transcripts" in agreed.stderr and "backups" in agreed.stderr
    assert files_holding(home, WORD) == []


def test_the_command_reads_the_text_from_stdin_and_names_the_keys_that_keep_it(memory, cli):
    memory.record_turn("a", "user", WORD, project=f"{WORD}-shop")
    assert "--yes" in cli("forget", "--text", "-", stdin=WORD + "\n", status=1).stderr
    done = cli("forget", "--text", "-", "--yes", "--json", stdin=WORD + "\n")
    assert json.loads(done.stdout)["kept_keys"] == ["[forgotten]-shop"]
    assert WORD not in done.stdout + done.stderr
