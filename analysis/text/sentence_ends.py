"""Where a sentence ends. Stored data depends on two of the three readings, so they differ where they always have."""

from continuity.analysis.text.patterns import lazy_pattern

_STOP = "[.!?]"
_WIDE_STOP = "[。！？]"  # no space follows it
_AFTER_STOP = rf"(?<=[^\d\s]{_STOP})"  # the "1." of a list ends nothing

# Never change this one: a stored vector belongs to a passage by its place in the text.
PASSAGE_BREAK = lazy_pattern(rf"\n\s*\n|\n|{_AFTER_STOP} +|(?<={_WIDE_STOP}|；)")
# Within one line of a reply, whose sentences are quoted alone and so must not stop at an abbreviation.
QUOTE_BREAK = lazy_pattern(rf"{_AFTER_STOP}(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.) +|(?<={_WIDE_STOP})")
# A whole sentence, which may end in a number. Stored supersessions hold its span.
DECISION_SENTENCE = rf"\S.*?(?:{_STOP}(?=\s)|{_WIDE_STOP}|$)"
