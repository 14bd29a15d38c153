"""Stores that the first readers of OpenClaw's history filled."""

from contextlib import closing, contextmanager

import pytest

from continuity.sources import registry
from continuity.sources.hosts.openclaw import database, entries
from continuity.sources.hosts.pi import reader
from tests.sources.histories import head, iso, pi_chat, pi_message, pi_session, texts, turns, write
from tests.sources.openclaw_store import KEY, add_window, entry, new_store, rewind

GROUP, OTHER = "agent:main:irc:group:7", "agent:main:irc:direct:9"
PRIVATE = "The safe is in the loft."


@contextmanager
def as_before(**guessed):
    """They saw no copy and no sender, and gave a session the fields that are named after it."""
    session_of = entries.Window.session
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "READERS", tuple(each._replace(version=1) for each in registry.READERS))
        for name in registry.VERSIONS:
            patch.setitem(registry.VERSIONS, name, 1)
        patch.setattr(database._Store, "_ancestors", lambda *_: ())
        patch.setattr(reader, "sender_of", lambda _: None)
        patch.setattr(reader, "SILENCE", None)
        patch.setattr(
            entries.Window,
            "session",
            lambda window, *rest: session_of(window, *rest).model_copy(update=guessed.get(window.session_id, {})),
        )
        yield


@pytest.fixture
def store(tmp_path):
    path, db = new_store(tmp_path / "main")
    with closing(db):
        yield path, db


@pytest.fixture
def folder(tmp_path):
    """A private chat that was reset, and a session of another chat that began just then."""
    folder = tmp_path / "agents/main/sessions"
    write(folder / f"p1.jsonl.reset.{iso(600).replace(':', '-')}", pi_session(pi_chat(PRIVATE, "Noted.")))
    write(folder / "p2.jsonl", pi_session(pi_chat("Hello all."), "p2", 608))
    return folder


def by_family(memory):
    rows = memory.sql("select family, content from turns where content != '' order by time").rows
    return {family: [text for each, text in rows if each == family] for family, _ in rows}


def is_settled(memory, home, path):
    before = head(memory)
    (home / "cursors.db").unlink()
    memory.import_paths(path)
    return head(memory) == before


def test_copies_are_withdrawn_and_senders_named(memory, home, store):
    path, db = store
    first = pi_session([pi_message("user", "one", __openclaw={"senderName": "Ines"}), *pi_chat("two", "NO_REPLY")])
    add_window(db, first)
    rewind(db, first, "p2", 60, "e1", entry("b", "e1", 61, "two b"))
    with as_before():
        memory.import_paths(path)
    assert texts(memory).count("one") == 2
    memory.import_paths(path)
    assert [(turn.speaker, turn.content) for turn in turns(memory)] == [("Ines", "one"), (None, "two"), (None, "two b")]
    assert is_settled(memory, home, path)


def test_a_copy_that_undid_a_forget_is_erased(memory, home, store):
    path, db = store
    add_window(db, first := pi_session(pi_chat(PRIVATE, "Noted.")))
    with as_before():
        memory.import_paths(path)
        memory.forget(family=KEY)
        rewind(db, first, "p2", 60, "e2", entry("b", "e2", 61, "later"))
        memory.import_paths(path)
    assert PRIVATE in texts(memory)
    misread = head(memory)
    memory.import_paths(path)
    assert by_family(memory) == {KEY: ["later"]}
    assert PRIVATE not in repr(memory.sql("select content from turns", as_of=misread).rows)
    assert is_settled(memory, home, path)


@pytest.mark.parametrize(
    ("guessed", "index", "families"),
    [
        ({"p1": {"key": GROUP}, "p2": {"key": GROUP}}, {GROUP: "p2"}, ("session:p1:alone", GROUP)),
        ({"p1": {"key": GROUP}, "p2": {"key": GROUP}}, {GROUP: "p2", OTHER: "p1"}, (OTHER, GROUP)),
        ({"p2": {"continues": "p1"}}, {GROUP: "p2", OTHER: "p1"}, (OTHER, GROUP)),
        ({"p2": {"continues": "p1"}}, {GROUP: "p2"}, ("session:p1", GROUP)),
        ({"p2": {"continues": "p1"}}, {}, ("session:p1", "session:p2:alone")),
    ],
)
def test_a_session_leaves_the_chat_that_it_was_guessed_into(memory, home, folder, guessed, index, families):
    with as_before(**guessed):
        memory.import_paths(folder)
    assert len(by_family(memory)) == 1
    write(folder / "sessions.json", [{key: {"sessionId": each} for key, each in index.items()}])
    memory.import_paths(folder)
    assert by_family(memory) == dict(zip(families, ([PRIVATE, "Noted."], ["Hello all."]), strict=True))
    assert "loft" not in memory.restore(family=families[1], after="compaction").text
    assert is_settled(memory, home, folder)


@pytest.mark.parametrize("what", [{"text": "loft"}, {"session_id": "p1"}])
def test_a_session_that_leaves_regains_nothing_that_was_forgotten(memory, home, folder, what):
    with as_before(p1={"key": GROUP}, p2={"key": GROUP}):
        memory.import_paths(folder)
    memory.forget(**what)
    write(folder / "sessions.json", [{GROUP: {"sessionId": "p2"}}])
    memory.import_paths(folder)
    assert "loft" not in repr(by_family(memory))
    assert by_family(memory)[GROUP] == ["Hello all."]
    assert is_settled(memory, home, folder)
