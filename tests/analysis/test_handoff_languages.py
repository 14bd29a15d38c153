"""A handoff is known by its name and dated by its own word, in any language. Its comments are no part of it."""

from datetime import date, datetime
from unicodedata import normalize

import pytest

from continuity.analysis.handoffs import first_splitter, parser
from continuity.analysis.handoffs.parser import parse_handoff
from tests.analysis.test_handoff_parser import outline

DAY = date(2025, 11, 25)


def written(lines, title="# Shop"):
    return parse_handoff(f"{title}\n\n{lines}\n\n## Ledger\nIn cents since 2019-05-06.\n").written


@pytest.mark.parametrize(
    "line",
    [
        *("{}", "*{}*", "_{}_", "> Date: {}", "Last updated: {}", "Last updated {}", "**Fecha**: {}", "更新日：{}"),
        *("마지막 업데이트: {}", "## Stand: {}", "Päivitetty: {}", "- 📅 **Дата:** {}", "Dernière mise à jour : {}"),
        *("Author: Ana | Päiväys: {}", "Ana · {}", "| Key | Value |\n|---|---|\n| Datum | {} |", "Branch: main\n{}"),
        *("Created: 2024-01-02\nLast updated: {}", "Deadline: 2026-01-02\nFecha: {} (Ana)", "Some words.\n\nFecha: {}"),
    ],
)
@pytest.mark.parametrize("spelling", ["2025-11-25", "November 25, 2025", "25. November 2025"])
def test_any_label_or_none_dates_it(line, spelling):
    assert written(line.format(spelling)) == DAY


@pytest.mark.parametrize(
    ("spelling", "month"),
    [
        *(
            ("25. März 2025", 3),
            ("Dienstag, den 25. Okt. 2025", 10),
            ("mardi 25 février 2025", 2),
            ("25 juil. 2025", 7),
        ),
        *(("25 de enero de 2025", 1), ("25 de outubro de 2025", 10), ("25 giugno 2025", 6), ("25 mei 2025", 5)),
        *(("25 декабря 2025 г.", 12), ("25 серпня 2025 року", 8), ("25 września 2025", 9), ("25 Nisan 2025", 4)),
        *(
            ("2025년 11월 25일 (화)", 11),
            ("2025. 11. 25.", 11),
            ("２０２５年１１月２５日（火）", 11),
            ("25. 11. 2025", 11),
        ),
        *(("25. maaliskuuta 2025", 3), ("2025. július 25.", 7), ("25 Μαΐου 2025", 5), ("25 iunie 2025", 6)),
        *(("٢٥ أكتوبر ٢٠٢٥", 10), ("25 मई 2025", 5), ("25 בינואר 2025", 1), ("令和7年4月25日", 4)),
        *(("ngày 25 tháng 11 năm 2025", 11), (normalize("NFD", "25 août 2025"), 8), ("Berlin, 25.11.2025", 11)),
    ],
)
def test_a_month_is_read_in_any_language(spelling, month):
    found = {written(spelling), written(f"Datum: {spelling}"), written("", f"# Shop, {spelling}")}
    assert found == {date(2025, month, 25)}


def test_a_time_is_kept():
    assert written("Stand: 25. November 2025 um 14:30 Uhr") == datetime(2025, 11, 25, 14, 30)
    assert written("2025年11月25日 14:30 JST") == datetime(2025, 11, 25, 14, 30)


@pytest.mark.parametrize(
    "lines",
    [
        *("We moved the ledger on 2025-11-25.", "2025-11-25 was a bad day.", "Status: blocked since 2025-11-25"),
        *("Son tarih: 2025-11-25", "Entrega: 2025-11-25"),
        *("Deadline: 2025-11-25", "Due date: 2025-11-25", "Fecha límite: 2025-11-25", "締切: 2025-11-25"),
        *(
            "Outages:\n- 2025-11-25",
            "- 2025-11-25: moved the ledger",
            "## Work\nDate: 2025-11-25",
            "## 2025-11-25\nMoved.",
        ),
        *("```\nFecha: 2025-11-25\n```", "<!--\nDate: 2025-11-25\n-->", "Updated the ledger on 2025-11-25."),
        *("Update: we moved it on 2025-11-25", "**Decisions**\nFrozen: 2025-11-25", "Am 25. März 2025 fiel es aus."),
    ],
)
def test_a_date_that_is_only_mentioned_does_not(lines):
    assert written(lines) is None


def test_the_line_of_the_date_is_no_section_unless_it_says_more():
    assert outline("# Shop\n## Stand: 25.11.2025\nIntro\n## Work\ntext") == [("CONTEXT", "Intro"), ("WORK", "text")]
    assert outline("# Shop\nFecha: 2025-11-25 | Ana") == [("CONTEXT", "Fecha: 2025-11-25 | Ana")]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("one\n<!--\n## Decisions\nUse Redis\n```\n-->\ntwo", "one\ntwo"),
        ("<!-- say what changed -->\none<!-- why? --> two\n<!-- more -->", "one two"),
        ("```html\n<!-- code -->\n```\nand `<!-- this -->`", None),
        ("<!-- never closed\none", None),
        ("it begins with <!--\n\nand a --> b", None),
    ],
)
def test_a_comment_is_part_of_no_section(text, kept):
    markdown = f"<!--\n# Example\n-->\n# Shop\n## Work <!-- be brief -->\n{text}\n## Files\n<!-- list them -->\n"
    if "never" in text:
        markdown = markdown.replace("<!-- list them -->", "")
    assert (parse_handoff(markdown).title, outline(markdown)) == ("Shop", [("WORK", kept or text)])


@pytest.mark.parametrize(
    "word",
    [
        *("交接", "引き継ぎ", "인수인계", "Übergabe", "UEBERGABE", "traspaso", "passation", "Передача", "hand_off"),
        *("overlamning", "Předání", "ban-giao", "DEVİR-TESLİM", "Átadás", "Sitzungsübergabe", "引きつぎ", "हैंडओवर"),
    ],
)
def test_a_handoff_in_a_repository_is_known_by_its_name_or_title(memory, tmp_path, word):
    (folder := tmp_path / "shop" / ".git").mkdir(parents=True)
    files = {
        f"{normalize('NFD', word)}-1.md": "Named.",
        "a.md": f"# {word}\nTitled.",
        "b.md": f"---\ntags: shop\n---\n# {word}\nTitled later.",
        "shorthand-overview.md": "# Second-hand offers\nCheap.",
        "design.md": f"# Design\nNo {word} is this.",
        "передача-данных.md": "# Передача файлов\nBy HTTP.",
    }
    for name, text in files.items():
        (folder.parent / name).write_text(text, encoding="utf-8")
    assert memory.import_paths(folder.parent).new == 3


def test_a_handoff_from_before_keeps_its_sections_and_is_not_doubled(memory, tmp_path, monkeypatch):
    path = tmp_path / "notes.md"
    path.write_text("# Shop\nFecha: 2025-11-25\n## WORK\nMoved.\n<!--\n## DECISIONS\nUse Redis\n-->\n")
    with monkeypatch.context() as before:
        before.setattr(parser, "split", first_splitter.split)
        before.setattr(parser, "date_line", lambda markdown: None)
        memory.import_paths(path)
    path.write_text(path.read_text() + "\n")
    assert memory.import_paths(path).new == 0
    memory.replay()
    assert {each.name for each in memory.restore(full=True).sections} == {"CONTEXT", "WORK", "DECISIONS"}
