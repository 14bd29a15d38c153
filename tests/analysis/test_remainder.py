import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from continuity.analysis.masking import Mask
from continuity.analysis.remainder import remainder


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
    mine, theirs = Mask("ant").over(text), Mask("bee").over(text)
    left = remainder(mine, theirs)
    assert "ant" not in left and "bee" not in left
    assert remainder(left, theirs) == left
    assert remainder(left, remainder(theirs, left)) == remainder(theirs, left)
