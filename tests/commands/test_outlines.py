"""A handoff's sections stay what they were when it was saved, whatever becomes of the parser or of the text."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from continuity import Continuity
from continuity.analysis.forgetting.masking import FORGOTTEN, TextMask
from continuity.analysis.handoffs import first_splitter, parser
from continuity.analysis.handoffs.sections import moved_bounds, sections_at, stored_bounds
from continuity.events.types import HandoffBody
from continuity.projections.tables.handoffs import sections_of
from tests.kept_stores.test_kept_stores import KEPT

HANDOFF = """\
# HANDOFF S1 — orchard
## WORK
Mended the gate, code 12.
Sharpened the shears.
## DECISIONS
Prune in February.
## THREADS
Order new stakes.
"""
SECTIONS = ["Mended the gate, code 12.\nSharpened the shears.", "Prune in February.", "Order new stakes."]


def split_by_lines(markdown):
    """Another parser, to which each line of text is a section."""
    bounds, start = [], 0
    for line in markdown.split("\n"):
        if line and not line.startswith("#"):
            bounds.append(((0, 0), (start, start + len(line))))
        start += len(line) + 1
    return first_splitter.split(markdown)._replace(bounds=tuple(bounds))


@pytest.fixture
def swap_parser(monkeypatch):
    return lambda: monkeypatch.setattr(parser, "split", split_by_lines)


def save(memory, superseded=None):
    position = memory.save_handoff(HANDOFF, "orchard").position
    if superseded:
        memory.supersede(f"h{position}.{superseded}")


def sections(memory):
    position = memory.log(type="handoff_saved")[-1].position
    return [each.text for each in memory._store.ask(lambda scope: sections_of(scope.view, position))]


def labelled(memory):
    """The text that each supersession names."""
    facts = [entry.facts for entry in memory.log(type="content_superseded")]
    texts = sections(memory)
    return [texts[int(each["target"].partition(".")[2]) - 1][slice(*each.get("span", [None]))] for each in facts]


def send(sender, receiver, tmp_path):
    return receiver.import_paths([sender.export(tmp_path / "sent.jsonl").path])


def test_another_parser_splits_new_handoffs_and_moves_no_label(memory, swap_parser):
    save(memory, superseded=2)
    restored = memory.restore("prune february", "orchard").text
    swap_parser()
    memory.replay()
    assert (sections(memory), labelled(memory)) == (SECTIONS, ["Prune in February."])
    assert "[replaced]" in restored and memory.restore("prune february", "orchard").text == restored
    memory.save_handoff(HANDOFF.replace("S1", "S2"), "orchard")
    assert len(sections(memory)) == 4


@pytest.mark.parametrize("kept", KEPT, ids=lambda path: path.stem)
def test_a_kept_store_keeps_its_ordinals_under_another_parser_and_an_erasure(kept, home, swap_parser):
    home.mkdir()
    shutil.copy(kept, home / "log.db")
    swap_parser()
    with Continuity(home) as memory:
        assert sections(memory) == ["- Prune in February.", "- Order new stakes"]
        assert labelled(memory) == ["- Prune in February."]
        memory.forget("## THREADS")
        assert sections(memory) == ["- Prune in February.", "- Order new stakes"]


@pytest.mark.parametrize(
    ("forgotten", "work", "decision"),
    [
        ("the", "Mended [forgotten] gate, code 12.\nSharpened [forgotten] shears.", SECTIONS[1]),
        ("12", "Mended the gate, code [forgotten].\nSharpened the shears.", SECTIONS[1]),
        ("## DECISIONS", *SECTIONS[:2]),
        (f"## WORK\n{SECTIONS[0]}", FORGOTTEN, SECTIONS[1]),
        (
            "shears. ## DECISIONS Prune",
            "Mended the gate, code 12.\nSharpened the [forgotten]",
            "[forgotten] in February.",
        ),
    ],
    ids=["a word", "a number", "a heading", "a section", "across sections"],
)
def test_an_erasure_moves_no_label_here_or_in_any_log_that_it_reaches(
    used_store, tmp_path, swap_parser, forgotten, work, decision
):
    here, earlier, later = used_store("here"), used_store("earlier"), used_store("later")
    save(here, superseded=2)
    swap_parser()
    send(here, earlier, tmp_path)
    here.forget(forgotten)
    with Continuity(tmp_path / "empty") as copy:
        for memory in (earlier, later, copy):
            send(here, memory, tmp_path)
        for memory in (here, earlier, later, copy):
            assert (sections(memory), labelled(memory)) == ([work, decision, SECTIONS[2]], [decision])
        assert earlier.verify().problems == []
    position = earlier.status().position
    send(here, earlier, tmp_path)
    assert earlier.status().position == position


def test_a_number_that_is_only_in_the_outline_is_not_found(memory):
    save(memory)
    assert memory.forget(str(len(HANDOFF))).is_empty


def test_a_label_finds_its_text_in_a_twin_that_was_split_otherwise_or_is_reported(used_store, tmp_path, swap_parser):
    here, there = used_store("here"), used_store("there")
    save(here, superseded=2)
    swap_parser()
    save(there, superseded=2)
    send(there, here, tmp_path)
    assert labelled(here) == ["Prune in February.", "Sharpened the shears."]

    here.supersede(f"{here.log(type='handoff_saved')[0].mark}.1")
    report = send(here, there, tmp_path)
    assert labelled(there) == ["Sharpened the shears.", "Prune in February."]
    assert report.skipped == 1 and "split otherwise" in str(report.warnings)


@pytest.mark.parametrize(
    "outline",
    [
        {"length": FORGOTTEN, "sections": [[[0, 0], [0, FORGOTTEN]]]},
        {"length": len(HANDOFF) - 6, "sections": [[[0, 0], [0, 9]]]},
        {"length": len(HANDOFF), "sections": [[]]},
        {"length": len(HANDOFF), "sections": [[[0, 0], [5, 9_999]]]},
        {"length": len(HANDOFF), "sections": [[[0, len(HANDOFF)]] * 99]},
    ],
    ids=["masked by 0.2.0", "of another text", "no heading", "past the end", "many times the text"],
)
def test_an_outline_that_does_not_fit_gives_way_to_the_first_splitter(outline):
    body = HandoffBody(markdown=HANDOFF, outline=outline)
    assert [each.text for each in sections_at(HANDOFF, stored_bounds(HANDOFF, body.bounds))] == SECTIONS


@settings(deadline=None)
@given(st.lists(st.tuples(st.integers(0, len(HANDOFF) - 3), st.integers(3, 60)), min_size=1, max_size=3))
def test_after_any_erasures_a_section_holds_only_its_own_words_and_all_that_are_left(cuts):
    text, bounds = HANDOFF, first_splitter.split(HANDOFF).bounds
    for start, length in cuts:
        before, text = text, TextMask(HANDOFF[start : start + length]).over_text(text)
        bounds = moved_bounds(bounds, before, text, (FORGOTTEN,))
    assert stored_bounds(text, bounds) == bounds
    for section, original in zip(sections_at(text, bounds), SECTIONS, strict=True):
        assert all(piece in original for piece in section.text.split(FORGOTTEN))
        assert all(word in section.text for word in original.split() if len(word) > 5 and word in text)
