import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from continuity.analysis.secrets import is_secret_field, scrub, scrub_and_cut
from tests.made_up_secrets import KEYS, key_block, noise

HEX = noise(40, "0123456789abcdef")


@pytest.mark.parametrize("provider", KEYS)
@pytest.mark.parametrize("around", ["{}", "use {} now", '"{}",', "İ密钥是{}。", "first\\n{}", "?k={}&page=2"])
def test_a_provider_key_goes_and_its_surroundings_stay(provider, around):
    assert scrub(around.format(KEYS[provider])) == around.format("[redacted]")


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("postgres://app:{}@db.example:5432/app", "pl@in-word"),
        ("redis://:{}@cache", "swordfish"),
        ("export DB_PASSWORD={} && make", "swordfish"),
        ("PGPASSWORD={} psql", "tr0ub4dor&3"),
        ("db:\n  password: {}\n  port: 1", "swordfish"),
        ('password = "{}"', "correct horse battery"),
        ('password = "{}"', "пароль-секрет"),
        ('{{"password": "{}", "user": "ann"}}', 'a\\"b'),
        ('{{\\"client_secret\\": \\"{}\\"}}', noise(30)),
        ("Server=db;Uid=sa;Pwd={};Database=app", "Winter2031"),
        ("mysql --password {} -h db", "hunter22"),
        ("my password is {}", "hunter22"),
        ("**Password:** {}", "hunter22"),
        ("env['API_KEY'] = '{}'", HEX),
        ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
        ("https://example.test/?access_token={}&page=2", noise(900)),
        ("curl -H 'X-Api-Key: {}'", HEX),
        ("Authorization: Bearer {}", noise(32)),
        ("Authorization: Basic {}", noise(18) + "=="),
    ],
)
def test_a_password_goes_and_its_name_stays(around, secret):
    assert scrub(around.format(secret)) == around.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        f"commit {HEX} and sha256:{noise(64, '0123456789abcdef')}",
        "session 3f2b8c1e-9a4d-4e7b-b1c2-5d6e7f8a9b0c, key: 3f2b8c1e-9a4d-4e7b-b1c2-5d6e7f8a9b0c",
        "git switch task-runner-configuration-Update-2 && pip install sk-learn-extensions-for-pipelines",
        "def login(user, password: str, token: AccessTokenWithRefreshWindow):",
        "connect(password=password, token=self.token2)",
        "password = os.environ['DB_PASSWORD']\ntoken = sha256(seed)",
        "DB_PASSWORD=${DB_PASSWORD} API_KEY=<your key> TOKEN=$TOKEN PASSWORD=********",
        "postgres://app:${PASSWORD}@db http://localhost:8080/@scope git@example.test:a/b.git",
        "max_tokens=4096, next_page_token: CiAKGjBpNDd2Nmp2, token = 'identifier'",
        "The password is wrong. Tests pass: 24. PWD=/srv/app2",
        "if password == 'x': bearer tokens expire",
        "Wrap it in `<private>` and `</private>` to keep it out.",
    ],
)
def test_hashes_ids_code_and_placeholders_are_left_alone(text):
    assert scrub(text) == text


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", "\n    "])
def test_a_private_key_goes_whole(line_end):
    assert scrub(f"before {key_block('OPENSSH', line_end)} after") == "before [redacted] after"


def test_a_private_key_goes_when_only_one_end_was_printed():
    lines = key_block().split("\n")
    assert scrub("$ head\n" + "\n".join(lines[:3]) + "\n$ ls") == "$ head\n[redacted]\n$ ls"
    assert scrub("$ tail\n" + "\n".join(lines[2:]) + "\n$ ls") == "$ tail\n[redacted]\n$ ls"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b\nc</private> d <PRIVATE>e</Private> f", "a [redacted] d [redacted] f"),
        ("a <private>b <private>c</private> d</private> e", "a [redacted] e"),
        ("a <private>never closed", "a [redacted]"),
        ("a </private> b", "a </private> b"),
    ],
)
def test_private_passages_go(text, expected):
    assert scrub(text) == expected


PIECES = [*KEYS.values(), key_block(), "password", "TOKEN", "=", ": ", '"', "'", " ", "\n", "\\n", "hunter22", "a"]
PIECES += ["<private>", "</private>", "`", "x://u:", "@", "Bearer ", "[redacted]", "-", "é", ",", "(", HEX]
mixtures = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(mixtures)
def test_scrubbing_twice_changes_nothing(text):
    assert scrub(scrub(text)) == scrub(text)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(mixtures, st.integers(0, 3000), st.integers(0, 300))
def test_a_cut_never_exceeds_its_limit(text, repeats, limit):
    assert len(scrub_and_cut(text + " filler" * repeats + text, limit)) <= limit


def test_a_cut_keeps_both_ends_and_counts_what_is_missing():
    text = "start " + "x" * 100_000 + " end"
    head, marker, tail = scrub_and_cut(text, 200).split("\n")
    assert text.startswith(head) and text.endswith(tail) and min(len(head), len(tail)) > 70
    assert marker == f"[... {len(text) - len(head) - len(tail):,} characters cut ...]"
    assert scrub_and_cut("short", 200) == "short"


@pytest.mark.parametrize("filler", [500, 30_000])
@pytest.mark.parametrize("secret", [KEYS["github"], key_block(), f"x://u:{noise(36)}@h"], ids=["key", "block", "url"])
def test_no_part_of_a_secret_is_left_at_a_cut(secret, filler):
    fragments = {noise(n)[i : i + 4] for n in (36, 64) for i in range(n - 3)}
    for padding in range(0, 200, 7):
        cut = scrub_and_cut(" " * padding + secret + " " * filler + secret + " " * padding, 400)
        assert not any(fragment in cut for fragment in fragments)


def test_a_private_passage_that_opens_in_the_part_that_is_cut_still_hides_the_tail():
    text = "a " * 50_000 + "<private>" + "diary " * 50_000 + "</private> end"
    assert scrub_and_cut(text, 200).endswith("...]\n[redacted] end")


def test_scrubbed_json_is_still_json():
    text = json.dumps({"password": "a b", "key": key_block(), "url": "x://u:swordfish@h"})
    assert json.loads(scrub(text)) == {"password": "[redacted]", "key": "[redacted]", "url": "x://u:[redacted]@h"}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("password", "swordfish", True),
        ("dbPassword", "two words", True),
        ("apiKey", HEX, True),
        ("Authorization", "Bearer " + noise(20), True),
        ("password", "", False),
        ("password", "${DB_PASSWORD}", False),
        ("pwd", "C:\\src", False),
        ("key", "Enter", False),
        ("max_tokens", "100000000", False),
        ("commit", HEX, False),
    ],
)
def test_a_field_is_secret_by_its_name(name, value, expected):
    assert is_secret_field(name, value) is expected
