"""Stored vectors and stored supersessions depend on these boundaries."""

import re

from continuity.analysis.text.passages import sentences
from continuity.analysis.text.sentence_ends import DECISION_SENTENCE, QUOTE_BREAK

TEXT = "Use v2. Keep it, e.g. here! 先这样；再那样。Why?"


def test_passages_break_where_they_always_have():
    assert list(sentences(f"{TEXT}\n\n1. End")) == [
        *("Use v2. Keep it, e.g. ", "here! ", "先这样；", "再那样。"),
        *("Why?\n\n", "1. End"),
    ]


def test_a_decision_spans_what_it_always_has():
    assert re.findall(DECISION_SENTENCE, TEXT) == ["Use v2.", "Keep it, e.g.", "here!", "先这样；再那样。", "Why?"]


def test_a_quote_runs_through_an_abbreviation():
    assert QUOTE_BREAK.split(TEXT) == ["Use v2. Keep it, e.g. here!", "先这样；再那样。", "Why?"]
