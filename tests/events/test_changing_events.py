"""A type of event that the product does not have: added as one class and one command, and then given a new shape."""

import pytest

from continuity import Continuity
from continuity.commands.command import Command
from continuity.commands.fields import Text
from continuity.events.envelope import Draft
from continuity.events.types import PAYLOADS, Model, Payload
from tests.disk import files_holding


class BookmarkText(Model):
    label: str


class BookmarkSet(Payload):
    type = "bookmark_set"
    letter = "b"
    page: int
    about: str | None = None
    body: BookmarkText | None = None

    def describe(self, wording):
        return f"page {self.page}: {wording.short(self.body.label)}"

    @property
    def derived_from(self):
        return (self.about,) if self.about else ()


class SetBookmark(Command):
    page: int
    label: Text
    about: str | None = None

    def decide(self, context):
        bookmark = BookmarkSet(page=self.page, about=self.about, body=BookmarkText(label=self.label))
        yield Draft(bookmark, f"bookmark:{self.page}", context.now, "books")


class BookmarkLines(Model):
    lines: tuple[str, ...]


class LaterBookmarkSet(Payload):
    """It renames a fact and reshapes the body, and neither step can be taken twice."""

    type = "bookmark_set"
    version = 2
    leaf: int
    body: BookmarkLines | None = None

    @classmethod
    def upgrade(cls, version, fields):
        return {"leaf": fields.pop("page")} | fields

    @classmethod
    def upgrade_body(cls, version, body):
        return {"lines": body["label"].splitlines()}

    def describe(self, wording):
        return f"leaf {self.leaf}: {' / '.join(self.body.lines)}"


@pytest.fixture(autouse=True)
def _listed(monkeypatch):
    """What writing the class in `events/types.py` does."""
    monkeypatch.setitem(PAYLOADS, BookmarkSet.type, BookmarkSet)


def bookmark(memory, **fields):
    return memory._store.handle([SetBookmark.of(**fields)])[0].envelope


def listed(memory):
    return [entry.summary for entry in memory.log(type="bookmark_set")]


def send(sender, receiver, tmp_path):
    report = receiver.import_paths([sender.export(tmp_path / "sent.jsonl").path])
    assert report.skipped == 0, report.warnings


def test_a_new_type_is_stored_listed_merged_erased_verified_and_replayed(used_store, tmp_path):
    here, there = used_store("here"), used_store("there")
    position = bookmark(here, page=7, label="The quokka chapter").position
    assert here.log()[-1].mark == f"b{position}"
    assert "page 7: The quokka chapter" in here.show(f"b{position}").text

    for _ in range(2):
        send(here, there, tmp_path)
        assert listed(there) == listed(here) == ["page 7: The quokka chapter"]

    assert here.forget("quokka").others == 1
    send(here, there, tmp_path)
    assert listed(there) == listed(here) == ["page 7: The [forgotten] chapter"]
    assert files_holding(tmp_path / "here", "quokka") == files_holding(tmp_path / "there", "quokka") == []

    there.forget(project="books")
    send(there, here, tmp_path)
    for memory in (here, there):
        memory.replay()
        assert listed(memory) == ["[erased]"]
        assert memory.verify().problems == memory.replay(check=True).differences == []


def test_what_derives_from_a_turn_is_erased_with_it_and_stays_in_its_own_log(used_store, tmp_path):
    here, there = used_store("here"), used_store("there")
    here.record_turn("here", "user", "A quokka.")
    bookmark(here, page=1, label="A marsupial", about=here.log()[-1].id)
    send(here, there, tmp_path)
    here.forget("quokka")
    assert (listed(here), listed(there)) == (["[erased]"], [])


def test_a_type_that_lacks_its_translation_stops_a_merge(used_store, tmp_path, monkeypatch):
    here, there = used_store("here"), used_store("there")
    bookmark(here, page=1, label="Start")
    monkeypatch.setattr(BookmarkSet, "merging", "translated")
    with pytest.raises(NotImplementedError, match="bookmark_set"):
        send(here, there, tmp_path)


def test_every_reader_sees_an_older_shape_upgraded_also_after_an_erasure_rewrote_it(used_store, tmp_path, monkeypatch):
    here, there, later = used_store("here"), used_store("there"), used_store("later")
    bookmark(here, page=7, label="quokka\nwombat\nnumbat")
    send(here, there, tmp_path)
    here.forget("numbat")
    monkeypatch.setitem(PAYLOADS, BookmarkSet.type, LaterBookmarkSet)

    assert [entry.facts for entry in here.log(type="bookmark_set")] == [{"leaf": 7}]
    send(here, later, tmp_path)
    assert [each.text for each in here.forget("quokka", dry_run=True).excerpts] == ["[forgotten]"]
    here.forget("quokka")
    with Continuity(tmp_path / "empty") as copy:
        for memory in (there, later, copy):
            send(here, memory, tmp_path)
        for memory in (here, there, later, copy):
            assert listed(memory) == ["leaf 7: [forgotten] / wombat / [forgotten]"]
            assert memory.verify().problems == []
