import json

import pytest
from freezegun import freeze_time

from continuity import ContinuityError


def projected(home):
    return {path.name: path.read_text() for path in home.glob("handoffs/*/*.md")}


def test_an_unnumbered_handoff_gets_the_next_number_in_its_project(memory):
    memory.save_handoff("# HANDOFF S7\n## WORK\nseven", project="a")
    assert memory.save_handoff("eight", project="a").number == 8
    assert memory.save_handoff("eight", project="a").duplicate
    assert memory.save_handoff("eight", project="b").number == 1


def test_an_edit_is_a_new_version_and_the_old_one_stays_in_history(home, memory):
    text = "# HANDOFF S1\n## Written: 2026-03-01\n## DECISIONS\nQueue on {}."
    with freeze_time("2026-03-02"):
        first = memory.save_handoff(text.format("Redis"))
    with freeze_time("2026-03-09"):
        second = memory.save_handoff(text.format("Postgres"))
    memory.flush()

    assert (second.number, second.version) == (1, 2)
    assert projected(home) == {"HANDOFF_S1.md": text.format("Postgres")}
    assert [each.text for each in memory.restore("queue").sections] == ["Queue on Postgres."]
    for moment in (first.position, "2026-03-05"):
        assert [each.text for each in memory.restore("queue", as_of=moment).sections] == ["Queue on Redis."]
    assert "since edited" in memory.show(f"h{first.position}").text


def test_going_back_to_an_older_text_is_an_edit_but_a_dated_redelivery_is_not(memory):
    assert [memory.save_handoff(text, handoff_id="x").version for text in "aba"] == [1, 2, 3]
    dated = [("a", "2026-01-01"), ("b", "2026-01-02")] * 2
    receipts = [memory.save_handoff(text, handoff_id="y", timestamp=at) for text, at in dated]
    assert [each.duplicate for each in receipts] == [False, False, True, True]


def test_two_files_that_claim_one_number_are_both_kept(home, cli, tmp_path):
    for name in ("first", "second"):
        (tmp_path / f"{name}.md").write_bytes(f"\ufeff# HANDOFF S3 — x\r\n## work\r\nthe {name} note\r\n".encode())
        cli("save", f"{name}.md", "--project", "p")
    assert sorted(projected(home)) == ["HANDOFF_S3-2.md", "HANDOFF_S3.md"]
    sections = json.loads(cli("restore", "--full", "--json").stdout)["sections"]
    assert [(each["session"], each["name"], each["text"]) for each in sections] == [
        (3, "WORK", "the first note"),
        (3, "WORK", "the second note"),
    ]


def test_a_renumbered_handoff_gives_up_its_old_file(home, memory):
    for number in (1, 2):
        memory.save_handoff(f"# HANDOFF S{number}\n## WORK\nx", handoff_id="notes")
        memory.flush()
    assert list(projected(home)) == ["HANDOFF_S2.md"]


def test_an_empty_handoff_is_refused(memory):
    with pytest.raises(ContinuityError, match="empty"):
        memory.save_handoff("\ufeff \n")


def test_the_template_is_a_handoff_that_can_be_saved_from_stdin(cli):
    template = cli("save", "--template").stdout.replace("{YYYY-MM-DD}", "2026-03-01")
    assert "Handoff 1, version 1, saved" in cli("save", stdin=template).stdout
    sections = json.loads(cli("restore", "--full", "--json").stdout)["sections"]
    assert [each["name"] for each in sections] == ["CONTEXT", "WORK", "DECISIONS", "STATE", "THREADS", "FILES"]


def test_an_older_version_that_comes_late_stays_in_the_past(memory):
    for text, at in (("new", "2026-05-01"), ("old", "2026-01-01")):
        memory.save_handoff(text, handoff_id="x", timestamp=at)
    told = [[each.text for each in memory.restore(full=True, as_of=at).sections] for at in (None, "2026-02-01")]
    assert told == [["new"], ["old"]]
    assert memory.save_handoff("old", handoff_id="x", timestamp="2026-01-01").duplicate


def test_mending_an_old_handoff_does_not_make_it_the_newest(memory):
    for number in (1, 2):
        memory.save_handoff(f"# HANDOFF S{number}\nteh plan", timestamp=f"2026-0{number}-01")
    memory.save_handoff("# HANDOFF S1\nthe plan")
    assert [each.session for each in memory.restore().sections] == [2]
