"""A guard against worse ranking, on an invented project. The real figures come from benchmarks/quality.py."""

import tomllib
from pathlib import Path

import pytest

from continuity import Continuity

FIXTURE = tomllib.loads(Path(__file__).with_name("library_project.toml").read_text(encoding="utf-8"))
MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    home = tmp_path_factory.mktemp("library")
    with Continuity(home, embedder=MODEL, timezone="UTC") as memory:
        for session in FIXTURE["sessions"]:
            when = {"timestamp": f"{session['day']}T10:00"}
            for number, line in enumerate(session["turns"]):
                memory.record_turn(session["day"], ("user", "assistant")[number % 2], line, project="turns", **when)
            memory.save_handoff(session["handoff"], "handoffs", **when)
        memory.analyze()
    return home


def missed(store, embedder, kind, find):
    with Continuity(store, embedder=embedder) as memory:
        return [question for question, answer in FIXTURE[kind].items() if answer not in find(memory, question)]


def top_three_turns(memory, question):
    return memory.recall(question, "turns", limit=3).text


def top_two_sections(memory, question):
    return "".join(each.text for each in memory.restore(question, "handoffs").sections if each.rank in (1, 2))


@pytest.mark.parametrize("find", [top_three_turns, top_two_sections])
@pytest.mark.parametrize("embedder", ["none", MODEL])
def test_questions_in_the_words_of_the_history_are_answered(store, embedder, find):
    assert missed(store, embedder, "plain", find) == []


@pytest.mark.parametrize("find", [top_three_turns, top_two_sections])
def test_reworded_questions_are_answered_by_meaning(store, find):
    assert len(missed(store, MODEL, "reworded", find)) <= 1
    assert len(missed(store, "none", "reworded", find)) >= 4


@pytest.mark.parametrize(
    "question",
    [
        "sourdough starter hydration",
        "xqzzy plugh",
        "volcanic eruptions near a village in Iceland",
        "Who won the cricket?",
        "火山爆发",
    ],
)
def test_the_model_finds_no_match_for_what_was_never_discussed(store, question):
    with Continuity(store, embedder=MODEL) as memory:
        assert memory.recall(question).hits == []
        restored = memory.restore(question)
    assert (restored.confidence, [each for each in restored.sections if each.rank]) == ("LOW", [])


def test_the_gate_loads_less_when_it_is_sure(store):
    with Continuity(store, embedder="none") as memory:
        sure, unsure = (memory.restore(each, "handoffs") for each in ("ISBN check digit validation", "members"))
    assert (sure.confidence, unsure.confidence) == ("HIGH", "LOW")
    assert [max(each.rank or 0 for each in restored.sections) for restored in (sure, unsure)] == [2, 5]


def test_hits_have_importance_and_overlays_and_a_named_overlay_lifts_them(store):
    with Continuity(store, embedder=MODEL) as memory:
        found = memory.recall("security of passwords", "turns")
    best = min(found.hits, key=lambda hit: hit.rank)
    assert best.signals["overlay"] > 0
    assert best.importance and "security" in best.overlays


def test_meaning_leads_only_where_the_query_is_not_in_the_words_of_the_history(store):
    def led_by_meaning(questions):
        with Continuity(store, embedder=MODEL) as memory:
            found = [memory.recall(question, "turns", limit=1).hits[0] for question in questions]
        return sum("meaning of a paraphrase" in hit.signals for hit in found) / len(found)

    assert led_by_meaning(FIXTURE["plain"]) < 0.5 < led_by_meaning(FIXTURE["reworded"])
