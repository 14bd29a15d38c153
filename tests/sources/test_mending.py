"""A store that an earlier reader wrote comes to answer as one that today's reader wrote."""

import re
import shutil
from pathlib import Path

import pytest

from continuity import Continuity
from continuity.api.writing.importing import import_transcript, mend_known_files
from continuity.commands.turns.record import RecordTurn
from tests.embeddings_server import embeddings_server, word_vector
from tests.sources.earlier_readers import PASTE, PLAN, QUEUED, SKILL, import_as_before, misread_day, queue
from tests.sources.histories import (
    DIRECTORY,
    ClaudeSession,
    append,
    codex_message,
    codex_rollout,
    head,
    milliseconds,
    turns,
    write,
)

TURNS = "select time, family, segment, role, kind, abandoned, content from turns order by time, position"
CALLS = "select name, output, error, rejected from tool_calls"
SECRET = "kingfisher-77"


def rows(memory, as_of=None):
    return [memory.sql(query, as_of).rows for query in (TURNS, CALLS)]


def contents(memory):
    return [row[-1] for row in memory.sql(TURNS).rows]


def answers(memory, as_of=None):
    told = [memory.recall(words, as_of=as_of).text for words in ("sluice gate", "otter", "heron census", "weir")]
    told.append(memory.restore(family="s1", after="compaction", as_of=as_of).text)
    return [re.sub(r"\bt\d+", "t", text) for text in told]


def mark_of(memory, words):
    return next(turn.mark for turn in turns(memory) if words in turn.content)


def holds(memory, text):
    memory.flush()
    return any(text.encode() in path.read_bytes() for path in memory._store.home.rglob("*") if path.is_file())


@pytest.fixture
def misread(memory, tmp_path):
    """The path of a transcript that `memory` has misread."""

    def made(detail="", folder=tmp_path / "files", **shared):
        session, also = misread_day(detail, **shared)
        import_as_before(memory, path := session.save(folder), also=also)
        return path

    return made


@pytest.fixture
def fresh(tmp_path):
    with Continuity(tmp_path / "fresh") as opened:
        yield opened


@pytest.mark.parametrize("has_cursors", [True, False])
def test_a_mended_store_answers_as_a_fresh_one_and_its_past_as_before(memory, home, misread, fresh, has_cursors):
    path = misread()
    before, past = head(memory), (rows(memory), answers(memory))
    marks = {words: mark_of(memory, words) for words in ("otter", "gauge")}
    fresh.import_paths(path)
    assert past[0] != rows(fresh)
    memory.flush()
    if not has_cursors:
        (home / "cursors.db").unlink()

    report = memory.import_paths(path)

    assert (report.added, report.corrected) == (1, 4)
    assert (rows(memory), answers(memory)) == (rows(fresh), answers(fresh))
    assert (rows(memory, before), answers(memory, before)) == past
    assert {words: mark_of(memory, words) for words in marks} == marks
    assert not memory.verify().problems
    assert not memory.replay(check=True).differences


def test_reading_again_appends_nothing(memory, home, misread):
    path = misread()
    memory.import_paths(path)
    mended = head(memory)
    (home / "cursors.db").unlink()
    report = memory.import_paths(path)
    assert (head(memory), report.added, report.corrected) == (mended, 0, 0)


def test_a_bare_import_mends_files_from_anywhere_and_says_so(misread, cli):
    misread()
    assert "1 added, 4 corrected" in cli("import").stdout
    assert "corrected" not in cli("import").stdout


def test_an_import_with_a_deadline_takes_only_what_is_new(memory, home, misread, fresh):
    path = misread(folder=Path.home() / ".claude" / "projects" / "tidepool")
    never_imported = ClaudeSession("s2")
    never_imported.user("Private thoughts.")
    never_imported.save(path.parent)
    later = ClaudeSession(start=100)
    later.user("And the next day?")
    append(path, later.records)
    (home / "cursors.db").unlink()

    assert import_transcript(memory._store, path, 60).new == 2  # the prompt, and the rewind that was missed
    assert QUEUED not in contents(memory)
    mend_known_files(memory._store, lambda: None)

    fresh.import_paths(path)
    assert rows(memory) == rows(fresh)


def test_a_missed_prompt_after_a_night_joins_the_morning(memory, tmp_path):
    session = ClaudeSession()
    session.chat("Good night.", "Good night to you.")
    session.clock += 86_400
    session.chat(QUEUED, "Shut it is.")
    import_as_before(memory, path := session.save(tmp_path))
    memory.import_paths(path)
    assert [segment.turns for segment in memory.segments()] == [2, 2]


def test_a_fork_that_is_read_first_gives_a_missed_prompt_to_its_original(memory, misread, tmp_path):
    misread()
    copy, _ = misread_day()
    fork = write(tmp_path / "s2.jsonl", [record | {"sessionId": "s2"} for record in copy.records])
    memory.import_paths(fork)
    assert [turn.session for turn in turns(memory) if turn.content == QUEUED] == ["s1"]


def test_a_fork_whose_original_is_gone_repeats_nothing(memory, tmp_path):
    shared = [codex_message("user", "Use reed matting."), codex_message("assistant", "Reed it is.")]
    original = write(tmp_path / "all" / "rollout-t1.jsonl", codex_rollout(shared))
    own = codex_rollout([*shared, codex_message("user", "Try willow.")], "t2", 60, forked_from_id="t1")
    write(original.with_name("rollout-t2.jsonl"), own)
    import_as_before(memory, original.parent)
    original.unlink()
    memory.import_paths(original.parent)
    assert contents(memory) == ["Use reed matting.", "Reed it is.", "Try willow."]


def test_a_copy_that_is_cut_short_takes_nothing_away(memory, tmp_path):
    session = ClaudeSession()
    session.user("Read the gauge.")
    session.call("Bash", {"command": "gauge"})
    session.result("4 m")
    session.chat("Thanks.", "Any time.")
    import_as_before(memory, session.save(tmp_path))
    memory.record_turn("s1", "user", "Said through the library.", timestamp=milliseconds(2))
    before = rows(memory)
    memory.import_paths(write(tmp_path / "backup.jsonl", session.records[:2]))
    assert rows(memory) == before


def test_a_thread_that_the_host_ran_for_itself_is_withdrawn(memory, tmp_path):
    write(tmp_path / "all" / "rollout-t1.jsonl", codex_rollout([codex_message("user", "Lower the boom.")]))
    review = [codex_message("user", "Judge the boom.")]
    guardian = codex_rollout(review, "g1", source={"subagent": {"other": "guardian"}}, parent_thread_id="t1")
    import_as_before(memory, tmp_path / "all")
    write(tmp_path / "all" / "rollout-g1.jsonl", guardian)
    stored = {"agent": "g1", "source_key": "codex:g1:1", "timestamp": milliseconds(1), "kind": "delegation"}
    memory._store.handle([RecordTurn.of(session={"id": "t1"}, role="system", content="Judge the boom.", **stored)])
    assert "Judge" in memory.recall("boom").text

    assert memory.import_paths(tmp_path / "all").corrected == 1

    assert contents(memory) == ["Lower the boom."]
    assert "Judge" not in memory.recall("boom").text


def test_a_program_s_session_is_marked_until_a_person_types(memory, misread):
    def automated():
        return memory.sessions(automated=True)[0].automated

    path = misread(entrypoint="sdk-cli")
    assert not automated()
    memory.import_paths(path)
    assert automated()
    for start, entrypoint in ((100, "sdk-cli"), (200, "cli")):
        later = ClaudeSession(start=start, entrypoint=entrypoint)
        later.user("Go on.")
        append(path, later.records)
        memory.import_paths(path)
        assert automated() == (entrypoint != "cli")


@pytest.mark.parametrize("what", [{"session_id": "s1"}, {"project": DIRECTORY}, {"until": milliseconds(60)}])
def test_nothing_of_a_forgotten_session_returns(memory, misread, what):
    path = misread()
    memory.forget(**what)
    memory.import_paths(path)
    memory.import_paths(write(path.with_name("copy.jsonl"), misread_day()[0].records))
    assert contents(memory) == []
    assert not any(holds(memory, text) for text in ("sluice", "otter", "gauge"))


def test_a_forgotten_text_stays_out_of_corrected_and_missed_turns(memory, misread):
    path = misread(f" The code is {SECRET}, as ever.")
    memory.forget(SECRET)
    memory.import_paths(path)
    assert {f"{text} The code is [forgotten], as ever." for text in (QUEUED, PASTE)} <= set(contents(memory))
    assert not holds(memory, SECRET)


def test_a_text_that_was_forgotten_in_another_file_stays_out(memory, tmp_path):
    told, missed = ClaudeSession("s1"), ClaudeSession("s2")
    told.user(f"The code is {SECRET}.")
    missed.chat("Open up.", "Which code?")
    queue(missed, f"{QUEUED} Use {SECRET}.")
    missed.assistant("Right.")
    import_as_before(memory, [told.save(tmp_path), path := missed.save(tmp_path)])
    memory.forget(SECRET)
    memory.import_paths(path)
    assert f"{QUEUED} Use [forgotten]." in contents(memory)
    assert not holds(memory, SECRET)


def test_a_session_gains_no_text_where_no_file_shows_what_was_forgotten(memory, misread):
    path = misread(" Count each heron census.")
    memory.forget("Base directory for this skill")
    assert memory.import_paths(path).added == 0
    assert not holds(memory, "sluice")


def test_forgetting_reaches_corrections_and_withdrawn_turns(memory, misread):
    memory.import_paths(misread())
    memory.forget(turn=mark_of(memory, "otter"))
    memory.forget("gauge")
    memory.forget("heron")
    assert not any(holds(memory, text) for text in ("otter", "gauge", "heron"))
    assert PASTE.replace("gauge", "[forgotten]") in contents(memory)
    assert not memory.verify().problems


def test_an_excluded_project_is_left_as_it_is(memory, home, tmp_path):
    session, also = misread_day()
    import_as_before(memory, session.save(tmp_path), also=also, project="estuary")
    with Continuity(home, excluded_projects=["estuary"]) as excluding:
        report = excluding.import_paths()
    assert (report.added, report.corrected) == (0, 0)


def test_a_superseded_decision_keeps_its_label(memory, misread):
    path = misread(" Call the warden.")
    memory.supersede(mark_of(memory, "gauge"), decision="Close the weir")
    memory.import_paths(path)
    assert "metres. [replaced] Close the weir. Call" in memory.recall("gauge").text


@pytest.mark.parametrize("target", ["empty", "used", "misread"])
def test_corrections_travel_in_an_export(memory, misread, fresh, tmp_path, target):
    path = misread()
    if target == "used":
        fresh.set_entity("otters", "elsewhere")
    elif target == "misread":
        import_as_before(fresh, path, also=misread_day()[1])
    memory.import_paths(path)
    memory.forget("four metres")
    memory.export(export := tmp_path / "export.jsonl")
    fresh.import_paths(export)
    assert rows(fresh) == rows(memory)
    assert not holds(fresh, "four metres")
    for store in (memory, fresh):
        before = head(store)
        store.import_paths(shutil.copy(export, tmp_path / "again.jsonl"))
        assert head(store) == before


def test_corrected_turns_are_analysed_again_and_the_files_follow(home, tmp_path):
    def vectors(texts):
        return 200, {"data": [{"index": index, "embedding": word_vector(text, 8)} for index, text in enumerate(texts)]}

    session, also = misread_day()
    with (
        embeddings_server(vectors) as server,
        Continuity(home, embedder="by-words", embedder_url=server.url, background=False) as memory,
    ):
        import_as_before(memory, path := session.save(tmp_path), also=also)
        memory.analyze()
        memory.flush()
        [lattice] = (home / "lattices").glob("*.json")
        assert SKILL in lattice.read_text()
        memory.import_paths(path, analyze=False)
        assert memory.analyze().turns == 4
        memory.flush()
        assert SKILL not in lattice.read_text()
        nodes = memory.resume("s1").lattice.nodes
        assert [(node.role, node.content) for node in nodes[:3:2]] == [("system", PLAN), ("user", QUEUED)]
        assert not memory.replay(check=True).differences


def test_a_program_s_orders_stop_being_rules_once_its_session_is_mended(memory, misread):
    path = misread(entrypoint="sdk-cli")
    memory.record_turn("s1", "user", "From now on, always run the linter first.")
    assert len(memory.rules()) == 1
    before = memory.status().position
    memory.import_paths(path)
    assert (len(memory.rules()), len(memory.rules(as_of=before))) == (0, 1)
