import pytest

from continuity.analysis.text.terms import concepts, terms


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("修复用户身份验证后重跑pytest通过", "用户"),
        ("修复用户身份验证后重跑pytest通过", "用户身份"),
        ("修复用户身份验证后重跑pytest通过", "pytest"),
        ("データベースを移行しました", "データベース"),
        ("데이터베이스를 옮겼습니다", "데이터베이스"),
        ("Мы перенесли базу данных", "база"),
        ("Le café est fermé", "CAFE"),
        ("we bought two servers", "buying a server"),
        ("see src/a/b.py:12", "b.py"),
        ("call parseHTTPHeader first", "http header"),
        ("MAX_RETRY_COUNT is 3", "retries"),
        ("Ana’s branch", "ana"),
        ("written in C++.", "c++"),
    ],
)
def test_a_query_shares_all_its_terms_with_the_text_that_it_means(stored, query):
    assert terms(query)
    assert set(terms(query)) <= set(terms(stored))


def test_an_identifier_is_a_term_whole_and_in_parts():
    assert terms("the pre-commit hooks") == ["pre-commit", "pre", "commit", "hook"]


def test_concepts_are_readable_and_leave_out_small_talk():
    assert concepts("Okay, let's fix the Webhook retries in 2 days") == ["fix", "webhook", "retries", "days"]
