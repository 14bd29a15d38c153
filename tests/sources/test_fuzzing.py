"""Whatever a file holds, an import reports it or takes it in, and the store stays readable."""

import copy
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from continuity import Continuity, ContinuityError
from continuity.events.errors import StoreError
from tests.sources.fuzz_seeds import SEEDS, as_bytes

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 8))
MISSING = "<leave it out>"
ODD_VALUES = [MISSING, None, True, 0, -1, 10**12, 2**63, 10**400, 1e308, float("inf"), float("nan"), [], {}]
ODD_VALUES += ["", " ", "\0", "\ud83d", "../..", "x" * 5000, "9999-12-31T23:59:59-23:00", "0001-01-01", "u2", "e2"]
ODD_VALUES += [[None], [[]], [{}], ["x"], [0, 0], {"type": None}, {"type": "text", "text": 1}, {"\ud83d": "\0"}]

fuzzing = settings(max_examples=ROUNDS, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def places_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places_in(child, (*path, key))


def changed(document, path, value):
    holder = document = copy.deepcopy(document)
    for key in path[:-1]:
        holder = holder[key]
    if value == MISSING:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return document


def survives(name, content):
    """Import twice, read it all back, and return how much was new."""
    with tempfile.TemporaryDirectory() as folder, Continuity(Path(folder) / "home") as memory:
        path = Path(folder) / "source" / name
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
        new = []
        for _ in range(2):
            (memory._store.home / "cursors.db").unlink(missing_ok=True)  # so that the file is really read again
            try:
                new.append(memory.import_paths(path).new)
            except ContinuityError as error:
                assert not isinstance(error, StoreError) and "\n" not in str(error)
                new.append(0)
        assert new[1] == 0
        memory.analyze()
        for result in (memory.restore(), memory.restore("totals"), memory.recall("totals"), *memory.log()):
            result.model_dump_json()
        memory.flush()
        return new[0]


@pytest.mark.parametrize("name", SEEDS)
def test_each_seed_is_sound(name):
    assert survives(name, as_bytes(name, SEEDS[name])) > 0


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("heatmap.json", ("concepts", "totals", "count"), 2**63),
        ("heatmap.json", ("concepts", "totals", "count"), 10**400),
        ("openclaw-agent.sqlite", ("session_windows", 0, "session_key"), 7),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_what_the_fuzzer_once_found(name, path, value):
    survives(name, as_bytes(name, changed(SEEDS[name], path, value)))


@pytest.mark.parametrize("name", SEEDS)
@fuzzing
@given(st.data())
def test_odd_values_in_any_field(name, data):
    document = SEEDS[name]
    for _ in range(data.draw(st.integers(1, 3))):
        if places := list(places_in(document)):
            document = changed(document, data.draw(st.sampled_from(places)), data.draw(st.sampled_from(ODD_VALUES)))
    survives(name, as_bytes(name, document))


@settings(fuzzing, max_examples=ROUNDS * 3)
@given(st.sampled_from(sorted(SEEDS)), st.integers(0, 30_000), st.integers(0, 300), st.binary(max_size=4))
def test_damaged_bytes_anywhere(name, start, length, patch):
    content = as_bytes(name, SEEDS[name])
    start %= len(content)
    survives(name, content[:start] + patch + content[start + length :])
