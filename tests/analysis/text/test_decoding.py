import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from continuity.analysis.text.decoding import decode_text

NOTE = "# Handoff\n\n## Work\nThe café’s menu — 菜单 — is fixed 🎉\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_every_unicode_form_reads_the_same(encoding, line_end):
    assert decode_text(NOTE.replace("\n", line_end).encode(encoding)) == NOTE


@pytest.mark.parametrize(
    ("encoding", "line"),
    [
        ("cp1252", "We chose the café’s menu — “naïve” but cheap at 5 €."),
        ("cp1252", "Größe geändert"),
        ("cp1250", "Opravili jsme opakované odesílání objednávek a přidali kontrolu do fronty úloh."),
        ("cp1251", "Исправили повторную отправку заказов и добавили проверку в очередь задач."),
        ("gbk", "修复了用户身份验证的问题，然后重新运行测试，全部通过。下一步是整理文档。"),
        ("big5", "修復了使用者身分驗證的問題，然後重新執行測試，全部通過。下一步是整理文件。"),
        ("cp932", "ユーザー認証の不具合を修正し、テストをもう一度実行しました。次は文書の整理です。"),
        ("cp949", "사용자 인증 문제를 고치고 테스트를 다시 실행했습니다. 다음은 문서 정리입니다."),
    ],
)
def test_a_windows_code_page_is_recognised(encoding, line):
    note = f"# Handoff\n\n## Work\n{line}\n"
    assert decode_text(note.encode(encoding)) == note


@settings(max_examples=1000, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_any_utf8_reads_as_utf8(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "é",
        "┌──┬──┐\n│✓ │→ │\n└──┴──┘",
        "Ã© is how é looks when it is misread",
        "\x1b[31mrot\x1b[0m und grün \x1b$B ~{ +AGE-",
        '<meta charset="windows-1251"> café',
        "# coding: cp1252\nnaïve",
        "%PDF-1.7 is how the résumé starts",
        "# coding: utf-16-le\n",
        "The café’s\0 menu is queued.",
        f"{NOTE}\0",
        NOTE + "\0" * 500,
        pytest.param("plain " * 200_000 + "é", id="late"),
    ],
)
def test_utf8_that_looks_like_something_else_reads_as_utf8(text, encoding):
    assert decode_text(text.encode(encoding)) == text


def test_a_preview_that_ends_within_a_character_is_still_utf8():
    assert decode_text(NOTE.encode()[:-2]) == NOTE[:-2] + "\ufffd"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.binary(max_size=60))
def test_any_bytes_give_text_that_can_be_stored(data):
    assert b"\r" not in decode_text(data).encode()
