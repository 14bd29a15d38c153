"""What each signal is worth. A score is in log odds: one point more is e times as likely to be the answer.

benchmarks/quality.md says how they were fitted.
"""

TURN_WEIGHTS = {
    "words": 1.6,
    "coverage": 1.1,
    "related words": 1.6,
    "tool calls": 1.0,
    "path": 6.0,
    "meaning": 2.6,
    "meaning throughout": 1.4,
    "meaning, where words fail": 4.0,
    "meaning of a paraphrase": 20.0,
    "with previous": 0.6,
    "with neighbours": 1.5,
    "answers": 1.4,
    "follows up": 0.7,
    "only nearby": -0.6,
    "thread": 0.9,
    "best words in thread": 1.5,
    "best meaning in thread": 2.3,
    "speaker": 2.8,
    "date": 3.7,
    "overlay": 1.0,
    "length": 0.25,
    "asks": -1.3,
    "tells when": 0.6,
    "names": 0.4,
    "after a long turn": -0.2,
    "while working": -0.7,
    "subagent": -0.7,
    "no words": -1.0,
    "ambient": -3.0,
    "withdrawn": -1.0,
}

EXACT_LEAD = 3.0  # of a turn that holds an exact rare string, over the best of those that do not

SECTION_WEIGHTS = {
    "words": 0.9,
    "breadth": 3.0,
    "sentence": 3.2,
    "phrase": 0.6,
    "coverage": 1.6,
    "related words": 2.6,
    "title": 2.0,
    "length": -0.2,
    "meaning": 1.5,
    "meaning throughout": 3.0,
    "meaning, where words fail": 2.5,
    "nearest in meaning": 2.6,
    "best words in thread": 0.5,
    "best meaning in thread": 0.8,
    "date": 4.9,
    "only sets the scene": -1.5,
    "entity": 2.5,
    "the entity's work": 25.0,
    "withdrawn": -1.0,
}
