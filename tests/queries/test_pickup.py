"""Guards the restore's main job on one invented day of work: the next agent learns what it needs, and no stale word."""

import pytest

from continuity.analysis.text.tokens import clip
from tests.queries.test_derived import bash, edit, talk

CHORES = ["sundial", "compost", "trellis", "greenhouse", "beehive", "orchard", "wheelbarrow", "scarecrow"] * 2
TASK = "Now the watering rota double-books plots when two members swap a week. Find out why and mend it."
FACTS = [
    "the swap copies the old row and never ends it",
    "leave the 2024 rota alone",
    "A unique index did not work",
    "Next, the reminder mails still need the new end date",
    "1 failed, 23 passed",
    "rota/swap.py",
]
STALE = ["make the sundial0 heading purple", "Should the index be partial?"]


def chore(number, name):
    name = f"{name}{number}"
    return [
        ("user", f"Next, give the {name} page a heading, a photograph and a short caption for visitors."),
        ("assistant", f"Let me look at the {name} page first.", bash(f"cat pages/{name}.html", "<html>")),
        ("assistant", f"The {name} page has its heading, photograph and caption.", edit(f"pages/{name}.html")),
        ("user", f"no, make the {name} heading purple"),
        ("assistant", "", edit(f"pages/{name}.css"), bash("git commit -am x", f"[main abc{number:04}] Show {name}")),
        ("assistant", f"The {name} page is finished and committed, with a caption under its photograph."),
    ]


@pytest.fixture
def day(memory):
    talk(memory, *(turn for number, name in enumerate(CHORES) for turn in chore(number, name)))
    talk(
        memory,
        ("user", TASK),
        ("assistant", "Let me read the code.", bash("cat rota/swap.py", "...")),
        ("assistant", f"Plots are booked twice because {FACTS[0]}. Should the index be partial?"),
        ("user", f"don't migrate anything, and {FACTS[1]}"),
        ("assistant", "", edit("rota/swap.py"), bash("pytest -q", f"FAILED test_remind\n{FACTS[4]} in 2s")),
        (
            "assistant",
            f"Hello again!\n\n{FACTS[2]}, since shared plots have two rows. A swap ends the old row. {FACTS[3]}.",
        ),
    )
    return memory


@pytest.mark.parametrize("asked", [{"budget": 600}, {"budget": 1000}, {"budget": 1500, "after": "compaction"}])
def test_the_task_leads_the_facts_follow_and_nothing_stale_is_shown(day, asked):
    restore = day.restore(**asked)
    assert TASK in clip(restore.text, 150)
    assert [fact for fact in FACTS if fact not in restore.text] == []
    assert [words for words in STALE if words in restore.text] == []
    assert 0.8 * min(asked["budget"], 1000) < restore.tokens <= asked["budget"]
    assert "Confidence" not in restore.text


def test_a_finished_episode_is_one_line_with_its_request_and_its_outcome(day):
    [earlier] = [each.text for each in day.restore().sections if each.name == "EARLIER"]
    [line] = [line for line in earlier.splitlines() if "scarecrow15" in line]
    assert line.startswith('- User: "Next, give the scarecrow15 page') and 'Agent: "The scarecrow15 page' in line


def test_pinned_rules_follow_the_task(day):
    for number in range(12):
        day.remember(f"Rule {number}: photographs of members need their written consent.")
    text = day.restore(budget=1000).text
    assert TASK in clip(text, 150) and "Rule 11" in text


def test_after_a_compaction_what_the_summary_lost_comes_first(day):
    def kept(summary):
        day.record_compaction("s", summary=summary)
        return {name for name in map("{1}{0}".format, range(16), CHORES) if f"{name} page" in restored()}

    def restored():
        return day.restore(family="s", after="compaction", budget=520).text

    before = kept("The rota.")
    said = " ".join(
        turn[1] for number, name in enumerate(CHORES) if f"{name}{number}" in before for turn in chore(number, name)
    )
    assert before and kept(said) - before
