from hypothesis import given
from hypothesis import strategies as st

from continuity.analysis.scoring.recap_budget import Candidate, allot


@given(st.lists(st.tuples(st.integers(1, 500), st.integers(1, 10), st.booleans())), st.integers(0, 3000))
def test_the_budget_holds_and_an_ample_one_keeps_everything(shapes, budget):
    turns = [Candidate(str(number), *shape) for number, shape in enumerate(shapes)]
    allotted = allot(turns, budget)
    assert sum(allotted.values()) <= budget
    if sum(turn.tokens for turn in turns) <= budget:
        assert list(allotted.items()) == [(turn.id, turn.tokens) for turn in turns]


def test_shifts_and_important_turns_are_served_first():
    turns = [
        Candidate("routine", 50, 1, False),
        Candidate("ordinary", 200, 5, False),
        Candidate("important", 100, 8, False),
        Candidate("shift", 100, 4, True),
    ]
    assert allot(turns, 240) == {"ordinary": 40, "important": 100, "shift": 100}
    assert allot(turns, 40) == {"shift": 40}
