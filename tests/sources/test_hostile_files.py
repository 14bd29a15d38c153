"""A small file that would take all the memory or all day is reported with its limit, and its neighbours land."""

import gzip
import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest
import yaml
import zstandard

from continuity.sources.parsing.yaml_document import parse_yaml
from tests.sources.histories import pi_chat, pi_session, write
from tests.sources.openclaw_store import SCHEMA, add_window

OVERLAY = ".sigma/overlays/conversation-structural/s.yaml"
TURNS = "turns:\n- {turn_id: %s, role: user, content: x}\n"
# From 3.12 on, the JSON parser is bound by the C stack and not by the recursion limit.
TOO_DEEP = 1010 if sys.version_info < (3, 12) else 500_000
VALUES = "limit of 4,000,000 values"


def turn(name, rest=""):
    return f'{{"session_id": "s", "turn_id": "{name}", "role": "user", "content": "{name}"{rest}}}\n'.encode()


def tiny_values(count=15_000_000):
    return "[" + "{}," * count + "{}]"


def layers(first, each, count):
    """YAML in which every anchor is made of the one before."""
    lines = [f"a{n}: &a{n} {each.replace('*', f'*a{n - 1} ')}\n" for n in range(1, count + 1)]
    return f"a0: &a0 {first}\n{''.join(lines)}{TURNS % f'*a{count}'}"


@pytest.fixture
def take(capped, tmp_path):
    """Import one file beside a sound one, and return how many records it added and what was said of it."""

    def run(name, content=None):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / "in" / "sound.jsonl").write_bytes(turn("sound"))
        report = json.loads(capped("import", tmp_path / "in", "--json").stdout)
        assert report["new"] >= 1
        return report["new"] - 1, "\n".join(report["warnings"] + report["errors"])

    return run


@pytest.mark.parametrize(
    ("rest", "pack", "fault"),
    [
        (lambda: f', "a": {tiny_values()}', zstandard.compress, VALUES),
        (lambda: f', "a": {tiny_values()}', lambda data: gzip.compress(data, 1), VALUES),
        (lambda: f', "a": {tiny_values()}', lambda data: data.decode().encode("utf-16"), VALUES),
        (lambda: f', "b": "\\ud83d\\\\", "a": {tiny_values()}', bytes, VALUES),
        (lambda: ', "a": [' + '"ab",' * 5_000_000 + "0]", bytes, VALUES),
        (lambda: f', "tools": {tiny_values(1_000_000)}', bytes, "limit of 100,000 fields"),
        (lambda: ', "a": ' + "9" * 5000, bytes, "limit of 4,300 digits"),
        (
            lambda: f', "tools": [{{"name": "t", "output": {"[" * TOO_DEEP}{"]" * TOO_DEEP}}}]',
            bytes,
            "nested too deeply",
        ),
    ],
)
def test_a_line_past_a_limit_is_skipped(take, rest, pack, fault):
    new, said = take("turns.jsonl", pack(turn("before") + turn("huge", rest()) + turn("after")))
    assert new == 2 and "line 2" in said and fault in said


def test_a_line_of_100_mb_is_read_when_it_is_one_string_whatever_that_holds(take):
    output = json.dumps('{"a":[],' * 10_000_000)
    assert take("turns.jsonl", turn("long", f', "tools": [{{"name": "t", "output": {output}}}]')) == (1, "")


def test_json_in_a_string_stays_text_when_it_has_too_many_values(take):
    call = {"type": "toolCall", "id": "c", "name": "t", "arguments": tiny_values()}
    entries = pi_session(pi_chat("ask", "answer"))
    entries[-1]["message"]["content"] = [call]
    assert take("session.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries)) == (2, "")


@pytest.mark.parametrize(("filler", "fault"), [(b"x", "MB for a file"), (b"\n", "lines for a file")])
def test_an_archive_that_does_not_end_is_left_and_its_start_is_kept(take, filler, fault):
    new, said = take("turns.jsonl.zst", zstandard.compress(turn("first")) + zstandard.compress(filler * 2**26) * 200)
    assert new == 1 and "unpacks to over the limit" in said and fault in said


def test_a_huge_zstd_window_is_refused(take):
    packer = zstandard.ZstdCompressor(compression_params=zstandard.ZstdCompressionParameters(window_log=28))
    stream = packer.compressobj()
    assert "window is over the limit" in take("turns.jsonl.zst", stream.compress(turn("a")) + stream.flush())[1]


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        (OVERLAY, lambda: layers("[x]", "[*, *, *, *]", 30), "limit of 1 MB"),
        (OVERLAY, lambda: layers("[]", "[*, *, *, *]", 30), VALUES),
        (OVERLAY, lambda: layers("{x: 1}", "{<<: [*, *, *, *]}", 30), "limit of 1 MB"),
        (OVERLAY, lambda: layers("x" * 100_000, "[*, *, *, *]", 8), "limit of 10 MB"),
        (OVERLAY, lambda: layers("x" * 2_000_000, "[*, *, *, *]", 8), "limit of 128 MB"),
        (OVERLAY, lambda: layers("x", "[*]", 2000), "limit of 100 levels"),
        (OVERLAY, lambda: TURNS % ("[" * 200_000 + "]" * 200_000), "limit of 100 levels"),
        (OVERLAY, lambda: "- " * 200_000, "limit of 100 levels"),
        (OVERLAY, lambda: TURNS % "&a [*a]", "not valid YAML at line 2"),
        (OVERLAY, lambda: TURNS % "!!bool perhaps", "not valid YAML at line 2"),
        (OVERLAY, lambda: TURNS % ("1" + ":1" * 1_000_000), "limit of 1,000"),
        (OVERLAY, lambda: "".join(f"%TAG !t{n}! x\n" for n in range(200_000)), "limit of 1,000"),
        (".sigma/s.lattice.json", lambda: f'{{"nodes": {tiny_values()}}}', VALUES),
        (".sigma/s.lattice.json", lambda: f'{{"nodes": {tiny_values(600_000)}}}', "limit of 500,000"),
        ("heatmap.json", lambda: f'{{"concepts": {tiny_values()}}}', VALUES),
        ("heatmap.json", lambda: f'{{"concepts": {"9" * 5000}}}', "limit of 4,300 digits"),
        ("log.jsonl", lambda: f'{{"continuity_export": 1, "log": "a", "salt": "b"}}\n{tiny_values()}\n', VALUES),
    ],
)
def test_a_document_past_a_limit_is_refused(take, name, content, fault):
    new, said = take(name, content())
    assert new == 0 and fault in said


@pytest.mark.parametrize("name", [OVERLAY, ".sigma/s.lattice.json", ".sigma/s.recap.txt", "heatmap.json"])
def test_a_document_larger_than_the_memory_is_refused(take, tmp_path, name):
    (path := tmp_path / "in" / name).parent.mkdir(parents=True)
    path.touch()
    os.truncate(path, 2**31)
    assert "over the limit of" in take(name)[1]


def test_a_lattice_with_millions_of_numbers_is_read(take):
    nodes = [{"id": f"t{n}", "role": "user", "content": "x", "embedding": [0.125] * 8192} for n in range(600)]
    assert take(".sigma/s.lattice.json", json.dumps({"nodes": nodes})) == (600, "")


def test_the_files_of_a_session_share_one_limit(take, tmp_path):
    (overlay := tmp_path / "in" / OVERLAY).parent.mkdir(parents=True)
    overlay.write_text(layers("x", "[*, *]", 19).replace("*a19", "other"))
    lattice = {"nodes": [{"id": "t", "role": "user", "content": "x"}], "more": [""] * 2_500_000}
    new, said = take(".sigma/s.lattice.json", json.dumps(lattice))
    assert new == 2 and "which together are over the limit" in said


def test_harmless_yaml_is_read_as_pyyaml_reads_it():
    shared = {"tags": ["a", "1", ""], "vector": [0.5, -1e-09, 10, -0.0]}
    merged = """
base: &base {role: user, score: 1}
other: &other {role: system, at: 2026-01-02T03:04:05Z}
turns:
- <<: [*base, *other]
  score: !!str 2
  odd: [010, 0x1f, 1_000, 1e3, .5, 1:30, yes, ~, '7', !!float 3, 2026-01-02]
  content: |
    two
    lines
"""
    for text in (yaml.safe_dump([shared, shared, {"again": shared}]), merged, ""):
        assert parse_yaml(text) == yaml.safe_load(text)


def test_a_pipe_in_place_of_a_sibling_is_not_waited_for(take, tmp_path):
    (pipe := tmp_path / "in" / OVERLAY).parent.mkdir(parents=True)
    os.mkfifo(pipe)
    assert take(".sigma/s.lattice.json", '{"nodes": [{"id": "t", "role": "user", "content": "x"}]}') == (1, "")


def test_sessions_are_read_without_an_index_that_is_past_a_limit(take, tmp_path):
    write(tmp_path / "in" / "sessions" / "p1.jsonl", pi_session(pi_chat("one")))
    new, said = take("sessions/sessions.json", tiny_values())
    assert new == 1 and "sessions.json" in said and VALUES in said


@pytest.fixture
def database(tmp_path):
    (tmp_path / "in").mkdir()
    with closing(sqlite3.connect(tmp_path / "in" / "agent.sqlite", isolation_level=None)) as db:
        db.executescript(SCHEMA)
        add_window(db, pi_session(pi_chat("one")))
        yield db


def test_a_huge_value_in_a_database_costs_one_conversation(take, database):
    add_window(database, pi_session(pi_chat("lost"), "p0", -60), -60)
    database.execute("INSERT INTO session_transcript_cold_archives VALUES ('p0', 'a', zeroblob(129 << 20))")
    new, said = take("agent.sqlite")
    assert new == 1 and "conversation p0: a value is over the limit of 128 MB" in said


def test_the_blobs_of_a_database_share_one_limit(take, database):
    blob = zstandard.compress(b"x" * (120 << 20))
    database.executemany("INSERT INTO transcript_events VALUES ('p1', ?, NULL, 0, ?)", enumerate([blob] * 30, 10))
    new, said = take("agent.sqlite")
    assert new == 1 and "unpacks to over the limit" in said
