import pytest

from continuity.analysis.scoring.tags import names, semantic_tags
from continuity.analysis.text.terms import concepts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see src/net/socket.rs:120:7, then C:\\app\\Main.java.", ["socket.rs", "Main.java"]),
        ("edit lib/app.ex, x.c, the Dockerfile and .env", ["app.ex", "x.c", "Dockerfile", ".env"]),
        ("RetryPolicy calls getUserId() with MAX_WAIT", ["RetryPolicy", "getUserId", "MAX_WAIT"]),
        ("std::vec::Vec, @acme/ui and client.send_batch(rows)", ["std::vec::Vec", "@acme/ui", "send_batch"]),
        ("修复auth.go里的parseToken函数", ["auth.go", "parseToken"]),
        ("e.g. v1.2 at example.com, https://example.org/a.html or me@example.dev", []),
    ],
)
def test_files_and_identifiers_are_known_by_their_shape(text, expected):
    assert names(text) == expected


def test_plain_prose_is_tagged_with_its_main_words():
    assert semantic_tags([], concepts("Thanks! The invoice total is wrong, and the invoice date too."))[:2] == [
        "invoice",
        "total",
    ]


def test_tags_are_bounded_and_distinct():
    tags = names(" ".join(f"file{number}.py name_{number} file0.py" for number in range(500)))
    assert len(tags) == len(set(tags)) == 16
