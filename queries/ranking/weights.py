"""What each signal is worth. A score is in log odds: one point more is e times as likely to be the answer."""

TURN_WEIGHTS = {
    "words": 1.2,
    "related words": 1.4,
    "breadth": 2.0,
    "sentence": 0.5,
    "phrase": 0.7,
    "tool calls": 1.0,
    "with previous": 0.7,
    "with neighbours": 1.3,
    "answers": 1.2,
    "follows up": 0.8,
    "thread": 1.0,
    "best words in thread": 1.2,
    "meaning": 7.0,
    "best meaning in thread": 3.0,
    "overlay": 1.0,
    "after a long turn": -0.2,
    "no words": -1.0,
    "tells when": 0.6,
    "names": 0.4,
    "speaker": 2.3,
    "date": 4.0,
    "length": 0.4,
    "asks": -1.2,
    "ambient": -3.0,
    "withdrawn": -1.0,
}

SECTION_WEIGHTS = {
    "words": 1.5,
    "related words": 1.2,
    "breadth": 0.5,
    "sentence": 3.0,
    "phrase": 1.0,
    "title": 1.0,
    "meaning": 10.0,
    "best meaning in thread": 3.0,
    "thread": 1.2,
    "best words in thread": 0.5,
    "date": 4.0,
    "length": 0.1,
    "withdrawn": -1.0,
}

# For the benchmark, which measures what each group is worth.
SIGNAL_GROUPS = {
    "meaning": ("meaning", "best meaning in thread"),
    "own words": ("words", "breadth", "sentence", "phrase"),
    "related words": ("related words",),
    "neighbours": ("with previous", "with neighbours", "answers", "follows up"),
    "thread": ("thread", "best words in thread", "title"),
    "speaker": ("speaker",),
    "date": ("date",),
    "kind of text": ("length", "asks", "tells when", "names", "after a long turn"),
    "tool calls": ("tool calls", "no words"),
}
