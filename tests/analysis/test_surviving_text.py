import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from continuity.analysis.forgetting.masking import TextMask
from continuity.analysis.forgetting.surviving_text import remainder


@pytest.mark.parametrize(
    ("mine", "theirs", "left"),
    [
        ("mysecretkey", "my[forgotten]key", "my[forgotten]key"),
        ("my[forgotten]key", "mysecretkey", "my[forgotten]key"),
        ("a [forgotten] b two c", "a one b [forgotten] c", "a [forgotten] b [forgotten] c"),
        ("forgot", "[forgotten]", "[forgotten]"),
        ("what I said", "words put in my mouth", "[forgotten] [forgotten] [forgotten]"),
        ({"pin": 4711, "n": 1}, {"pin": "[forgotten]", "n": 1}, {"pin": "[forgotten]", "n": 1}),
        ({"secret": ["x"]}, {"[forgotten]": ["x"]}, {"[forgotten]": ["x"]}),
        ({"content": "a", "about": "b"}, {"content": "a", "speaker": "c"}, {"content": "a"}),
    ],
)
def test_only_what_both_hold_remains(mine, theirs, left):
    assert remainder(mine, theirs) == left


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["ant", "bee", "cat", "cats", " ", " ", ".\n", "修复"]), max_size=30))
def test_two_copies_settle_on_one_text_without_either_word(parts):
    text = "".join(parts)
    mine, theirs = TextMask("ant").over(text), TextMask("bee").over(text)
    left = remainder(mine, theirs)
    assert "ant" not in left and "bee" not in left
    assert remainder(left, theirs) == left
    assert remainder(left, remainder(theirs, left)) == remainder(theirs, left)


@pytest.mark.parametrize("seed", range(24))
def test_in_a_repetitive_text_just_what_each_side_forgot_is_gone(seed):
    dice = random.Random(seed)
    ours, others = dice.choice([("ines", "omar"), ("Ines Roy", "omar at home"), ("張三", "李四")])
    words = [ours, others, "get", "put", "200", "ok"]
    text = "".join(dice.choice(words) + dice.choice([" ", ",", "\n"]) for _ in range(dice.choice([20, 600])))
    mine, theirs = TextMask(ours).over(text), TextMask(others).over(text)
    assert remainder(mine, theirs) == remainder(theirs, mine) == TextMask(others).over(mine)


@pytest.mark.parametrize(
    ("mine", "theirs", "left"),
    [
        ("a [forgotten] x b", "a Ines [forgotten] Roy x b", "a [forgotten] x b"),
        ("a [forgotten] b two", "a one b [forgotten] and more", "a [forgotten] b [forgotten]"),
        ("a [forgotten] b two c, and more", "a one b [forgotten] c", "a [forgotten] b [forgotten] c[forgotten]"),
        ("pin=1234 for [forgotten].", "pin=[redacted] for Ines.", "pin=[redacted] for [forgotten]."),
    ],
)
def test_overlapping_markers_growth_and_redactions_cost_nothing_else(mine, theirs, left):
    assert remainder(mine, theirs) == left
