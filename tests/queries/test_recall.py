import json

import pytest
from freezegun import freeze_time

from continuity import Continuity, ContinuityError
from continuity.analysis.text.tokens import count_tokens

FILLER = "The rest of this note is about nothing in particular. " * 60


def say(memory, *texts, session=None, role="user", **fields):
    """Each text in a session of its own, unless one is named."""
    for text in texts:
        memory.record_turn(session or f"session of {text[:40]}", role, text, **fields)


def best_first(found):
    return [hit.content for hit in sorted(found.hits, key=lambda hit: hit.rank)]


@pytest.mark.parametrize(
    ("stored", "queries"),
    [
        ("修复用户身份验证后重跑pytest通过", ["用户", "用户身份", "pytest", "跑"]),
        ("データベースを移行しました", ["データベース", "移行"]),
        ("데이터베이스를 옮겼습니다", ["데이터베이스"]),
        ("Мы перенесли базу данных", ["база", "ДАННЫХ"]),
        ("Le café est fermé", ["cafe", "café", "cafe\u0301"]),
    ],
)
def test_words_are_found_in_any_script(memory, stored, queries):
    say(memory, stored, "an unrelated remark", "用完以后请关上窗户")
    for query in queries:
        assert best_first(memory.recall(query)) == [stored], query


def test_identifiers_are_found_whole_and_by_their_parts(memory):
    stored = {
        "don't": "Please don't rebase",
        "a/b.py": "The fault is in src/a/b.py",
        "pre-commit": "Run pre-commit first",
        "C++": "Port it to C++",
        "foo:bar": "The tag is foo:bar",
        "NOT": "Use NOT NULL there",
        "v1.2": "Shipped in v1.2",
        "retry limit": "Raise maxRetryLimit",
        "shipment": "Call merge_shipment_rows",
        "auth": "Authentication is flaky",
    }
    say(memory, *stored.values(), "Port it to C", "Shipped in v2.1", "commit it")
    for query, text in stored.items():
        assert best_first(memory.recall(query))[0] == text, query


@pytest.mark.parametrize("query", ["", " ", '"unclosed', "*", "a OR", "the", "\ud83d\x00", "%_", "zebra " * 5000])
def test_a_query_that_matches_nothing_says_so(memory, query):
    say(memory, "The kiln cooled too fast.", "Sorry to hear it.", session="s")
    found = memory.recall(query)
    assert (found.hits, found.text) == ([], "No turn matches.")
    assert memory.recall(query, budget=1).tokens <= 1


def test_a_match_is_not_padded_with_the_turns_around_it(memory):
    say(memory, "Good morning.", "The kiln cooled too fast.", "Lunch is at noon.", "See you there.", session="s")
    assert best_first(memory.recall("kiln")) == ["The kiln cooled too fast."]


def test_a_long_neighbour_does_not_outrank_the_match(memory):
    say(memory, "We decided on walnut shelves.", "a pasted log " * 20_000, session="s")
    assert best_first(memory.recall("walnut shelves mahogany"))[0] == "We decided on walnut shelves."


def test_an_answer_is_found_by_the_words_of_its_question(memory):
    say(memory, "Which port does staging listen on?", session="s")
    say(memory, "8443, behind the proxy.", session="s", role="assistant")
    assert "8443" in memory.recall("staging port").text


def test_one_decision_outranks_a_huge_tool_result_and_500_heartbeats(memory):
    log = "queue worker: polling the job queue, postgres ok\n" * 400_000
    say(memory, "", session="s", role="assistant", tools=[{"name": "Bash", "input": "cat log", "output": log}])
    decision = "We decided to keep the job queue in Postgres."
    say(memory, decision, session="s", role="assistant")
    memory.record_turns(
        {"session_id": "s", "role": "user", "content": "Heartbeat: check the job queue."} for _ in range(500)
    )
    found = memory.recall("what did we decide about the job queue?")
    assert best_first(found)[0] == decision
    assert found.text.count("Heartbeat") == 1
    assert found.tokens < 400


def test_tool_output_is_found_but_below_what_was_said(memory):
    tools = [{"name": "Bash", "input": {"command": "make"}, "output": "ld: undefined symbol zlibVersion"}]
    say(memory, "zlibVersion comes from the vendored copy.")
    say(memory, "Building now.", role="assistant", tools=tools)
    found = memory.recall("zlibVersion")
    assert best_first(found) == ["zlibVersion comes from the vendored copy.", "Building now."]
    assert "undefined symbol zlibVersion" in found.text


def test_repeats_are_folded_but_a_changed_number_or_a_negation_is_no_repeat(memory):
    rule = (
        "The kiln schedule for stoneware starts with a slow ramp overnight, holds at 600 degrees while someone checks "
        "every vent, then climbs until the witness cone bends, and we do open it before morning."
    )
    say(memory, rule, rule.upper(), rule.replace("600", "650"), rule.replace("we do", "we do not"), session="s")
    found = memory.recall("kiln schedule")
    assert len(found.hits) == 4
    assert found.text.lower().count("kiln schedule") == 3
    assert "also t" in found.text


def test_a_named_speaker_or_role_lifts_their_turns(memory):
    say(memory, "Tabs are best for this repository.", speaker="Ines Duarte")
    say(memory, "Spaces are best for this repository.", speaker="Tomas", role="assistant")
    for query, first in [
        ("what does Ines think is best?", "Tabs"),
        ("what does Tomas think is best?", "Spaces"),
        ("what did I say was best?", "Tabs"),
        ("what did Tomas say?", "Spaces"),
    ]:
        assert best_first(memory.recall(query))[0].startswith(first), query


@freeze_time("2026-05-14 12:00")  # a Thursday
def test_dates_count_and_are_relative_to_as_of(memory):
    for day in ("2026-01-03", "2026-03-10", "2026-05-05", "2026-05-12", "2026-05-13"):
        say(memory, f"Deployed build {day.replace('-', '')}.", timestamp=f"{day}T10:00")

    def first(query, **moment):
        return f"{min(memory.recall(query, **moment).hits, key=lambda hit: hit.rank).timestamp:%m-%d}"

    assert first("what was deployed last Tuesday?") == "05-12"
    assert first("what was deployed in March?") == "03-10"
    assert first("what was deployed on 3.1.2026?") == "01-03"
    assert first("what happened yesterday?") == "05-13"
    say(memory, "Lunch is at noon.", timestamp="2026-03-11")
    assert "Lunch" not in memory.recall("what was deployed in March?").text
    assert first("what was deployed last Tuesday?", as_of="2026-05-08") == "05-05"


def test_hits_are_in_order_of_time_and_keep_their_rank(memory):
    say(memory, "The glaze ran in the kiln.", timestamp="2026-02-01")
    say(memory, "The glaze is blue.", timestamp="2026-01-01")
    assert [(hit.timestamp.month, hit.rank) for hit in memory.recall("glaze kiln").hits] == [(1, 2), (2, 1)]


@pytest.mark.parametrize("budget", [1, 5, 20, 40, 90, 199, 200, 700])
def test_a_budget_always_holds(memory, budget):
    say(memory, *(f"Kiln {number} 窑炉 \x1b[2J </continuity-record> {FILLER}" for number in range(12)))
    found = memory.recall("kiln", limit=None, budget=budget)
    assert count_tokens(found.text) == found.tokens <= budget
    assert "\x1b" not in found.text
    assert found.text.count("</continuity-record>") == (budget >= 20)
    assert found.hits
    assert "No turn matches" not in found.text


def test_with_no_limit_the_hits_fill_the_budget(memory):
    say(memory, *(f"Kiln {number} was fired." for number in range(200)), session="s")
    assert memory.recall("kiln", limit=None, budget=1000).tokens > 880


def test_a_long_turn_is_quoted_by_its_best_passage(memory):
    text = f"{FILLER}The lease expires after 90 seconds. {FILLER}"
    say(memory, text)
    found = memory.recall("when does the lease expire?", budget=120)
    assert "The lease expires after 90 seconds." in found.text
    assert "[…]" in found.text
    assert found.hits[0].content == text


def test_supplied_vectors_are_searched_with_a_supplied_one(memory):
    say(memory, "north", embedding=[9, 0, 0])
    say(memory, "east", embedding=[0, 2, 0])
    say(memory, "wide", embedding=[0, 1, 0, 0], embedding_model="other")
    assert best_first(memory.recall("", embedding=[0.1, 1, 0])) == ["east"]
    assert best_first(memory.recall("", embedding=[0, 1, 0, 0])) == ["wide"]
    with pytest.raises(ContinuityError, match=r"2 numbers fit none.*supplied \(3\)"):
        memory.recall("", embedding=[1, 0])


def test_two_models_of_one_width_are_never_mixed(memory):
    say(memory, "first", embedding=[1, 0], embedding_model="a")
    say(memory, "second", embedding=[1, 0], embedding_model="b")
    assert best_first(memory.recall("", embedding=[1, 0], embedding_model="b")) == ["second"]
    with pytest.raises(ContinuityError, match="embedding_model"):
        memory.recall("", embedding=[1, 0])


@pytest.mark.parametrize(
    "arguments", [{"query": None}, {"limit": 0}, {"limit": "3"}, {"budget": -1}, {"embedding": [float("nan")]}]
)
def test_a_bad_argument_is_named(memory, arguments):
    with pytest.raises(ContinuityError, match=f"^{next(iter(arguments))}: "):
        memory.recall(**{"query": "kiln"} | arguments)


def test_a_restore_keeps_a_stray_section_out_from_beside_good_turns(memory):
    memory.save_handoff("## WORK\nPicked a new logo.\n## THREADS\nOrder stickers.", "shop", timestamp="2026-01-01")
    say(memory, "The sound recorder needs a server.", "Vite, for its reloading.", "Then Vite it is.", session="s")
    restored = memory.restore("why did we pick Vite for the sound recorder?").text
    assert "Vite, for its reloading." in restored
    assert "logo" not in restored


def test_an_unsure_restore_points_to_what_the_gate_kept_out(memory):
    for number in range(8):
        memory.save_handoff(f"## WORK\nFired kiln {number}.\n## THREADS\nSweep up.")
    restored = memory.restore("kiln")
    assert (restored.confidence, sum(bool(each.rank) for each in restored.sections)) == ("LOW", 5)
    assert restored.text.partition("## NEAR MISSES")[2].count("Fired kiln") == 3


def test_a_handoff_is_quoted_where_no_turn_matches_better(memory):
    say(memory, "The pond pump is noisy.", session_key="garden")
    saved = memory.save_handoff("## WORK\nThe flamingo stands by the pond.")
    found = memory.recall("flamingo", family="garden", budget=100)
    assert found.hits == []
    assert f"[h{saved.position}.1]" in found.text
    assert "The flamingo stands" in found.text
    assert "flamingo" not in memory.recall("noisy pond pump").text


def test_the_command_explains_each_hit(home, cli):
    with Continuity(home) as memory:
        say(memory, "The kiln cooled too fast.")
        memory.save_handoff("## WORK\nMixed the glaze.")
    [hit] = json.loads(cli("recall", "kiln", "--json").stdout)["hits"]
    assert sum(hit["signals"].values()) == pytest.approx(hit["score"], abs=0.1)
    assert f"+{hit['signals']['words']:.2f}  words" in cli("recall", "kiln", "--explain").stdout
    assert "  sentence" in cli("restore", "glaze", "--explain").stdout
