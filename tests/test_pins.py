"""A stored shape changes only with its version, and a route or a tool never loses anything."""

import pytest

from continuity.commands import state
from tests.pins import PINS, broken_promises, events, lines_in, path_of, projectors, routes


@pytest.mark.parametrize("pin", PINS)
def test_it_is_as_pinned(pin):
    pinned, lines = lines_in(path_of(pin)), pin()
    assert broken_promises(pin, pinned, lines) == [], "raise the version, or undo the change"
    assert lines == pinned, "run `python -m tests.pins`"


def test_every_head_has_a_stored_key():
    assert {
        each
        for each in vars(state).values()
        if getattr(each, "__module__", "") == state.__name__ and hasattr(each, "_fields")
    } == set(state.HEAD_KEYS)


@pytest.mark.parametrize(
    ("pin", "before", "now", "allowed"),
    [
        (projectors, ["turns v1 aa"], ["turns v1 bb"], False),
        (projectors, ["turns v1 aa"], ["turns v2 bb", "other v1 cc"], True),
        (events, ["e v1 a: int = 0"], ["e v1 a: int = 1"], False),
        (events, ["e v1 a: int"], ["e v1 a: int", "e v1 b: int"], False),
        (events, ["e v1 a: int"], ["e v1 a: int", "e v1 b: int = 0"], True),
        (routes, ["GET /a query b"], ["GET /a query c"], False),
        (events, ["a v1 x: int", "b v1 x: int"], ["a v1 x: int"], False),
        (events, ["a v2 x: int"], ["a v1 x: int"], False),
    ],
)
def test_the_pins_are_not_written_anew_over_a_forgotten_raise(pin, before, now, allowed):
    assert (broken_promises(pin, before, now) == []) is allowed
