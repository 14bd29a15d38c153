import re
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from continuity.analysis.handoffs.parser import TEMPLATE, parse_handoff
from continuity.analysis.handoffs.sections import Section

NOTE = """\
# HANDOFF S12 — label-printer
## Written: 2026-03-14
## Session: 12

---

## WORK
Moved rendering to the queue.

## THREADS
- Retry on a paper jam
"""


def outline(markdown):
    return [(section.name, section.text) for section in parse_handoff(markdown).sections]


def test_the_standard_form_gives_its_fields_and_sections():
    parsed = parse_handoff(NOTE)
    assert (parsed.number, parsed.entity, parsed.written) == (12, "label-printer", date(2026, 3, 14))
    assert parsed.sections == (
        Section("WORK", "WORK", "Moved rendering to the queue."),
        Section("THREADS", "THREADS", "- Retry on a paper jam"),
    )


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + NOTE.replace("\n", "\r\n"),
        "\n\n" + NOTE.replace("\n", "\n\n"),
        NOTE.replace("\n", "  \n"),
        NOTE.replace("## WORK", "##\xa0WORK"),
        f"```markdown\n{NOTE}```\n",
        NOTE.replace("## WORK", "##WORK").replace("## THREADS", "## THREADS ##"),
    ],
)
def test_the_way_a_note_was_saved_changes_nothing(saved):
    assert parse_handoff(saved) == parse_handoff(NOTE)


def test_the_template_has_the_six_sections():
    assert [name for name, _ in outline(TEMPLATE)][-6:] == ["CONTEXT", "WORK", "DECISIONS", "STATE", "THREADS", "FILES"]


@pytest.mark.parametrize(
    ("name", "headings"),
    [
        ("CONTEXT", ["context", "Session summary", "背景"]),
        ("WORK", ["What was done this session", "What was built", "The breakthrough", "✅ Completed", "已完成"]),
        ("DECISIONS", ["Design decisions agreed", "3. Key Decisions (and why)", "决策"]),
        ("STATE", ["Active state", "Current Status:", "当前状态"]),
        ("THREADS", ["Next steps", "What needs to happen next", "Blockers", "Work in progress", "TODO", "下一步"]),
        ("THREADS", ["Open decisions", "What's left", "**Follow-ups**", "Not yet done", "Remaining work"]),
        ("FILES", ["Key files changed", "Files modified", "相关文件"]),
    ],
)
def test_a_heading_is_named_for_what_it_means(name, headings):
    for heading in headings:
        assert parse_handoff(f"## {heading}\ntext").sections == (Section(name, heading, "text"),)


@pytest.mark.parametrize("heading", ["Next.js upgrade", "Open source licences", "State machine rewrite", "Résumé"])
def test_any_other_heading_is_kept_as_written(heading):
    assert outline(f"# Notes\n## {heading}\ntext") == [(heading, "text")]


def test_two_headings_with_one_meaning_are_both_kept():
    assert outline("## Work\none\n## What happened\ntwo") == [("WORK", "one"), ("WORK", "two")]


def test_a_heading_in_a_code_fence_or_a_deeper_one_splits_nothing():
    body = "````md\n```\n## Threads\n```\n````\n### Detail\nmore"
    assert outline(f"## Work\n{body}") == [("WORK", body)]


def test_a_fence_left_open_does_not_swallow_the_open_threads():
    assert outline("## Work\n```sh\nmake\n## Next\nship") == [("WORK", "```sh\nmake"), ("THREADS", "ship")]


@pytest.mark.parametrize(
    "note",
    [
        "intro\n# Decisions\na\n# Next steps\nb",
        "# Notes\nintro\n### Decisions\na\n### Next steps\nb",
        "Notes\n=====\nintro\n\nDecisions\n---\na\n\nNext steps\n---\nb",
        "intro\n**Decisions**\na\nNext steps:\nb",
    ],
)
def test_other_ways_to_write_headings_work(note):
    assert outline(note) == [("CONTEXT", "intro"), ("DECISIONS", "a"), ("THREADS", "b")]


def test_a_note_without_headings_is_one_section_named_after_its_file():
    parsed = parse_handoff("Just a thought.", "notes\\2026-01-05-ideas.md")
    assert (parsed.title, parsed.number, parsed.written) == ("2026-01-05-ideas", None, date(2026, 1, 5))
    assert parsed.sections == (Section("CONTEXT", "", "Just a thought."),)


def test_stock_lines_are_not_content():
    note = "## Work\nNo work recorded.\n## Blockers\n- None\n## Next\nNone of the tests run yet."
    assert outline(note) == [("THREADS", "None of the tests run yet.")]


@pytest.mark.parametrize(
    ("title", "file_name", "number", "entity"),
    [
        ("dock-api — HANDOFF S7", None, 7, "dock-api"),
        ("handoff s7 - dock-api", None, 7, "dock-api"),
        ("Session 7: Dock API", None, 7, "Dock API"),
        ("Notes", "S7_SESSION2_HANDOFF.md", 7, None),
        ("Notes", "handoff_s007.MD", 7, None),
        ("Handoff 7 marketing", "handoff-07-2026-03-14.md", 7, None),
        ("Handoff 3 March", "handoff_2026_03_14.md", None, None),
        ("Session 10:30", "session-14-mar.md", None, None),
        ("Handoff 2026 May", "handoff-2026-05.md", None, None),
        ("Handoff 3rd of May", "Handoff 2026年5月.md", None, None),
        ("Handoff — S3 uploads", "handoff-2026-03-14.md", None, "S3 uploads"),
        ("Handoff: we moved every upload to the new bucket", "s3-uploads.md", None, None),
    ],
)
def test_number_and_entity_come_from_the_title_or_file_name(title, file_name, number, entity):
    parsed = parse_handoff(f"# {title}\n## Work\ntext", file_name)
    assert (parsed.number, parsed.entity) == (number, entity)


@pytest.mark.parametrize(
    "spelling",
    ["2026/3/14", "20260314", "14 March 2026", "Sat, Mar 14th, 2026", "14.03.2026", "3/14/2026", "2026年3月14日"],
)
@pytest.mark.parametrize("line", ["## Date: {}", "**Written:** {}", "- 日期：{}", "---\ndate: {}\n---"])
def test_a_date_is_read_however_it_is_spelled(line, spelling):
    assert parse_handoff(line.format(spelling) + "\n## Work\ntext", "2020-01-01.md").written == date(2026, 3, 14)


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("2026-03-14 5:20 PM", datetime(2026, 3, 14, 17, 20)),
        ("2026-03-14 03:10 UTC", datetime(2026, 3, 14, 3, 10, tzinfo=UTC)),
        ("2026-03-14T03:10:05.2-05:30", datetime(2026, 3, 14, 3, 10, 5, tzinfo=timezone(-timedelta(hours=5.5)))),
        ("2026-03-14 25:61", date(2026, 3, 14)),
        ("2026-02-30", None),
        ("03/04/2026", None),
    ],
)
def test_a_time_is_kept_and_a_doubtful_date_is_not_guessed(spelling, expected):
    assert parse_handoff(f"Written: {spelling}").written == expected


STARTS = ["", "# ", "## ", "### ", "## Next: ", "## Written: ", "Session: ", "Title: ", "- ", "```", "**", "# Handoff "]
MARKS = ["", "---", "===", "```", "~~~", "## Work", "Decisions:", "- None", "#", "## ", "## Date: 2026-01-01"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(STARTS), st.sampled_from(MARKS)), max_size=8))
def test_no_word_is_dropped(lines):
    note = "\n".join(f"{start}word{index}x\n{mark}" for index, (start, mark) in enumerate(lines))
    parsed = parse_handoff(note)
    kept = parsed.title + "".join(section.heading + section.text for section in parsed.sections)
    assert set(re.findall(r"word\dx", kept)) == set(re.findall(r"word\dx", note))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*STARTS, *MARKS, "\n", "\r", "S9", "٣"]) | st.text(max_size=4)), st.text(max_size=9))
def test_any_text_parses_into_sections_that_have_a_name_and_content(pieces, file_name):
    assert all(s.name and s.text.strip() for s in parse_handoff("".join(pieces), file_name).sections)
