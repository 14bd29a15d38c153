from hypothesis import given
from hypothesis import strategies as st

from continuity.analysis.text.passages import excerpt, passages
from continuity.analysis.text.tokens import count_tokens

FILLER = "Nothing of note happened on this line. " * 40
TEXTS = st.lists(st.sampled_from(["kiln ", "glaze. ", "\n", "\n\n", "窑炉。", "é", "x" * 90, " "]), max_size=80).map(
    "".join
)


@given(TEXTS, st.integers(1, 100))
def test_passages_fit_and_lose_nothing(text, tokens):
    found = passages(text, tokens)
    assert "".join(found) == text
    assert all(0 < count_tokens(passage) <= tokens for passage in found)


@given(TEXTS, st.integers(0, 100), st.sampled_from([{}, {"kiln": 1.0}, {"窑炉": 2.0, "glaze": 1.0}]))
def test_an_excerpt_keeps_its_budget(text, tokens, weights):
    assert count_tokens(excerpt(text, weights, tokens)) <= tokens


def test_an_excerpt_keeps_the_match_and_what_follows_and_marks_both_cuts():
    cut = excerpt(f"{FILLER}Why did the kiln crack? It cooled too fast. {FILLER}", {"kiln": 1.0}, 30)
    assert "Why did the kiln crack? It cooled too fast." in cut
    assert cut.startswith("[…]")
    assert cut.endswith("[…]")


def test_an_excerpt_with_no_match_is_the_start():
    assert excerpt(f"First things first. {FILLER}", {}, 10) == "First things first. […]"
