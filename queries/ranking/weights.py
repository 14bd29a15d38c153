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
    "best in thread": 1.2,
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
    "thread": 1.2,
    "best in thread": 0.5,
    "date": 4.0,
    "length": 0.1,
    "withdrawn": -1.0,
}
