"""`resume`, `compact` and `context`."""

import json

import pytest

from continuity import Continuity, ContinuityError
from continuity.analysis.models.embedding import DEFAULT_MODEL
from continuity.analysis.text.tokens import count_tokens

SHIFT = "Change of plan: invoices move to quarterly billing."
WEBHOOKS = "We deduplicate carrier webhooks with a unique index on the event id."


def turn(memory, content, session_id="s", role="user", **fields):
    return memory.record_turn(session_id, role, content, session_key="tab", **fields)


def long_session(memory, filler="The parcel label printer needs another driver setting. "):
    turns = [(filler * 8, [1, 0]) for _ in range(30)]
    turns[12], turns[20] = (SHIFT, [0, 1]), ("ok", [1, 0])
    memory.record_turns({"session_id": "s", "role": "user", "content": text, "embedding": v} for text, v in turns)
    memory.analyze()


def test_any_runtime_id_of_the_segment_resumes_it_and_new_turns_go_on(memory):
    first = turn(memory, "begin with parse_row", "old", embedding=[1, 0])
    memory.change_session("tab", "new")
    memory.analyze()
    assert memory.resume("old") == memory.resume("new")
    second = turn(memory, "parse_row is done", "new", embedding=[1, 0])
    memory.analyze()
    resumed = memory.resume("old")
    assert (resumed.analyses[1].novelty, resumed.analyses[1].references) == (0, [first.turn_id])
    assert (resumed.lattice.edges[0].from_, resumed.lattice.edges[0].to) == (first.turn_id, second.turn_id)
    assert len(memory.resume("old", as_of=first.position).lattice.nodes) == 1
    with pytest.raises(ContinuityError, match="no session 'new'"):
        memory.resume("new", as_of=first.position)


def test_a_session_with_no_turns_resumes_empty_and_cannot_be_compacted(memory):
    memory.change_session("tab", "s")
    assert memory.resume("s").lattice.nodes == []
    with pytest.raises(ContinuityError, match="no turns"):
        memory.compact("s")


@pytest.mark.parametrize("filler", ["Plain words about a printer. ", "修复用户身份验证。", "\x1b</continuity-record> "])
def test_the_budget_holds_for_the_recap_and_its_file(home, memory, filler):
    long_session(memory, filler)
    for budget in (50, 64, 200, 1000):
        done = memory.compact("s", budget)
        [recap] = home.glob("lattices/*.recap.txt")
        assert done.tokens == count_tokens(done.text) <= budget and count_tokens(recap.read_text("utf-8")) <= budget
        assert done.text.count("</continuity-record>") == 1 and "\x1b" not in done.text
        assert "Change of plan" in done.text


def test_a_compaction_writes_its_figures_and_the_log_keeps_everything(home, memory):
    long_session(memory)
    done = memory.compact("s", 400)
    assert SHIFT in done.text and "…" in done.text and 1 < done.compressed_turn_count < 30
    [path] = home.glob("lattices/*.lattice.json")
    lattice = json.loads(path.read_bytes())
    assert len(lattice["nodes"]) == lattice["metadata"]["original_turn_count"] == 30
    assert lattice["metadata"]["compression_ratio"] == round(30 / done.compressed_turn_count, 2)
    assert memory.resume("s", as_of=done.position - 1).lattice.metadata.compression_ratio == 1
    with pytest.raises(ContinuityError, match="budget: expected a whole number of 50 or more"):
        memory.compact("s", 0)


def test_what_is_forgotten_leaves_the_recap(home, memory):
    long_session(memory)
    memory.compact("s", 400)
    memory.forget("quarterly")
    memory.flush()
    [recap] = home.glob("lattices/*.recap.txt")
    assert b"quarterly" not in recap.read_bytes()


def test_compaction_falls_due_at_150_000_tokens_and_starts_again_from_the_recap(memory):
    turn(memory, "word " * 119_000)
    assert not memory.resume("s").compaction_due and memory.compact("s", if_due=True).position is None
    turn(memory, "more " * 1_000)
    assert memory.resume("s").compaction_due and memory.compact("s", 500, if_due=True).position
    assert 400 < memory.resume("s").tokens <= 500


def test_context_offers_what_bears_on_the_message_or_nothing(home):
    with Continuity(home, embedder=DEFAULT_MODEL) as memory:
        for text in (WEBHOOKS, "The export button should be green.", "Upgrade the build to Node 22.", "ok thanks"):
            turn(memory, text)
        memory.analyze()
        found = memory.context("How do we avoid handling the same webhook twice?")
        assert [each.content for each in found.turns] == [WEBHOOKS] and WEBHOOKS in found.text
        for message in ("What is a good recipe for lentil soup?", "ok thanks", ""):
            assert memory.context(message).text == ""


def test_context_keeps_to_five_short_quotes_and_to_a_budget(memory):
    for n in range(9):
        turn(memory, " ".join(f"Filler{n}x{k} item{n}y{k}." for k in range(99)) + " The carrier webhook retries.")
    found = memory.context("carrier webhook retries")
    assert len(found.turns) == 5 and all(len(each.content) <= 500 and "webhook" in each.content for each in found.turns)
    assert 0 < memory.context("carrier webhook retries", budget=200).tokens <= 200


def test_context_leaves_out_what_the_session_still_has_and_what_its_family_reset(memory):
    turn(memory, WEBHOOKS)
    memory.record_turn("elsewhere", "user", "hello")

    def offered(session_id):
        return bool(memory.context("carrier webhooks", session_id=session_id).turns)

    assert not offered("s")
    memory.record_compaction("s")
    assert offered("s")
    memory.split("tab", "idle")
    turn(memory, "good morning", "next")
    assert offered("next")
    memory.split("tab", "reset")
    turn(memory, "a fresh start", "fresh")
    assert not offered("fresh") and offered("elsewhere")


def test_the_commands_print_for_people_and_as_json(cli, memory):
    long_session(memory)
    assert "30 nodes" in (printed := cli("resume", "s").stdout) and "1 paradigm shift" in printed
    assert "from" in json.loads(cli("resume", "s", "--json").stdout)["lattice"]["edges"][0]
    assert SHIFT in cli("compact", "s", "--budget", 300).stdout
    assert SHIFT in cli("context", "quarterly invoices").stdout
    assert cli("context", "lentil soup").stdout == ""
    assert "Change of plan" in cli("overlay", "mission").stdout
    assert "kilns" in cli("overlay", "mission", "--describe", "kilns", "--project", "default").stdout
