from datetime import date

import pytest

from continuity.analysis.text.dates import find_dates

TODAY = date(2026, 5, 14)  # a Thursday


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("last Tuesday", "2026-05-12", "2026-05-12"),
        ("last Thursday", "2026-05-07", "2026-05-07"),
        ("yesterday", "2026-05-13", "2026-05-13"),
        ("in March", "2026-03-01", "2026-03-31"),
        ("3.1.2026", "2026-01-03", "2026-01-03"),
        ("2026-02-28", "2026-02-28", "2026-02-28"),
        ("7th of July, 2025", "2025-07-07", "2025-07-07"),
        ("Sept 9, 2025", "2025-09-09", "2025-09-09"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("last week", "2026-05-04", "2026-05-10"),
        ("two months ago", "2026-03-01", "2026-03-31"),
        ("past 3 days", "2026-05-11", "2026-05-14"),
        ("4月13日", "2026-04-13", "2026-04-13"),
    ],
)
def test_a_date_is_read_and_taken_out_of_the_text(words, first, last):
    periods, rest = find_dates(f"kiln {words} glaze", TODAY)
    assert (periods[0].first.isoformat(), periods[0].last.isoformat()) == (first, last)
    assert rest.split() == ["kiln", "glaze"]


def test_a_date_with_slashes_is_read_both_ways():
    assert [period.first for period in find_dates("3/1/2026", TODAY)[0]] == [date(2026, 3, 1), date(2026, 1, 3)]


@pytest.mark.parametrize("text", ["we may march on", "v1.2.2026", "port 2026", "31.2.2026", "2026-13-45", "0 marches"])
def test_what_only_looks_like_a_date_is_left_alone(text):
    assert find_dates(text, TODAY) == ([], text)
