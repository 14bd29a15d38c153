"""Two laptops, each with a history of its own, import each other's exports."""

import pytest

from tests.disk import files_holding
from tests.service.sharing.histories import MAY, MINUTE, contents, fill, handoffs, host_turn, segments, turns

NOTE = "# Session 7\n## Decisions\nThe vault code is zanzibar, says quokka."


@pytest.fixture
def ana(machine):
    memory = machine("ana")
    memory.record_turn("ana", "user", "Only Ana's.", project="own", timestamp=MAY - 2 * MINUTE)
    return memory


@pytest.fixture
def ben(machine):
    memory = machine("ben")
    memory.record_turn("ben", "user", "Only Ben's.", project="own", timestamp=MAY - MINUTE)
    return memory


@pytest.fixture
def swap(send):
    """Both ways, and then again to show that nothing more happens."""

    def run(first, second):
        send(first, second), send(second, first)
        settled = first.status().position, second.status().position
        send(first, second), send(second, first)
        assert (first.status().position, second.status().position) == settled
        assert contents(first) == contents(second)
        assert handoffs(first) == handoffs(second)
        assert first.verify().problems == second.verify().problems == []

    return run


def assert_gone(word, *memories):
    for memory in memories:
        memory.flush()
        assert files_holding(memory._store.home, word) == []


def tell(memory, content, key="u1", minute=0, **fields):
    memory._store.handle([host_turn(key, content, minute, **fields)])


def test_every_kind_of_history_arrives_once_on_either_back_end(ana, machine, swap, log_url):
    other = machine("other", log_url=log_url)
    other.record_turn("other", "user", "Only here.", project="own", timestamp=MAY - MINUTE)
    fill(ana)
    swap(ana, other)
    assert turns(other) == turns(ana)
    assert segments(other) == segments(ana)
    assert other.entity("shop") == ana.entity("shop")
    assert other.status(project="shop").events == ana.status(project="shop").events


def test_what_both_took_in_on_their_own_is_not_doubled(ana, ben, swap):
    for memory in (ana, ben):
        tell(memory, "From one transcript.")
        memory.save_handoff(NOTE, "shop")
        memory.save_handoff("## Notes\nNo number.", "shop")
    swap(ana, ben)
    assert contents(ana).count("From one transcript.") == 1
    assert ana.status().events["handoff_saved"] == ben.status().events["handoff_saved"] == 2


def test_a_turn_that_grew_after_the_last_swap_grows_on_the_other_side(ana, ben, swap):
    tell(ana, "Half")
    swap(ana, ben)
    tell(ana, "Half, and the rest.", revision=1)
    swap(ana, ben)
    assert "Half, and the rest." in contents(ben)


def test_a_turn_that_one_read_half_written_and_the_other_whole_ends_whole(ana, ben, swap):
    tell(ana, "Half")
    tell(ben, "Half, and the rest.", revision=1)
    swap(ana, ben)
    assert "Half, and the rest." in contents(ana)


def test_what_was_superseded_is_so_on_the_other_sides_own_copy(ana, ben, swap):
    for memory in (ben, ana):
        old = memory.save_handoff("# Session 1\n## Decisions\nQueue the mail in Redis.", "shop", timestamp=MAY)
    ana.supersede(f"h{old.position}.1")
    swap(ana, ben)
    [theirs], [ours] = (memory.log(type="content_superseded") for memory in (ana, ben))
    assert ours.occurred_at == theirs.occurred_at
    [bens_copy] = ben.log(type="handoff_saved")
    assert ours.facts["target"] == f"{bens_copy.id}.1" != theirs.facts["target"]


def test_the_later_version_of_a_handoff_stands_on_both(ana, ben, swap):
    ana.save_handoff("## Work\nMonday", "shop", handoff_id="notes", timestamp=MAY)
    ben.save_handoff("## Work\nTuesday", "shop", handoff_id="notes", timestamp=MAY + MINUTE)
    swap(ana, ben)
    assert handoffs(ana) == ["Tuesday"]


def test_a_return_to_an_earlier_text_is_carried_over(ana, ben, swap):
    ben.save_handoff("## Work\nFirst", "shop", handoff_id="notes", timestamp=MAY)
    for minute, text in enumerate(("## Work\nSecond", "## Work\nFirst"), 1):
        ana.save_handoff(text, "shop", handoff_id="notes", timestamp=MAY + minute * MINUTE)
    swap(ana, ben)
    assert handoffs(ben) == ["First"]


def test_a_project_that_gained_a_remote_is_one_project(ana, ben, swap):
    ana.save_handoff(NOTE, "/src/shop")
    ana.save_handoff("## Notes\nLater.", {"key": "example.org/shop", "formers": ["/src/shop"]})
    ben.save_handoff(NOTE, "example.org/shop")
    swap(ana, ben)
    assert len(handoffs(ben)) == 2


def test_a_supplied_vector_of_another_width_costs_only_the_vector(ana, ben, swap):
    ana.record_turn("a", "user", "Two wide.", embedding=[1, 0])
    ben.record_turn("b", "user", "Three wide.", embedding=[1, 0, 0])
    swap(ana, ben)
    assert {"Two wide.", "Three wide."} <= set(contents(ana))


FORGETTINGS = [{"text": "zanzibar"}, {"project": "shop"}]


@pytest.mark.parametrize("request_", FORGETTINGS)
@pytest.mark.parametrize("forgetter_sends_first", [True, False])
@pytest.mark.parametrize("shared_by", ["a swap", "the same files"])
def test_what_one_forgot_leaves_both_and_stays_away(ana, ben, send, swap, request_, forgetter_sends_first, shared_by):
    for memory in (ana, ben) if shared_by == "the same files" else (ana,):
        tell(memory, "The vault code is zanzibar.", tools=[{"name": "Grep", "input": {"zanzibar": "a zanzibar"}}])
        memory.save_handoff(NOTE, "shop")
        memory.save_handoff("## Notes\nAlso zanzibar.", "shop")
    if shared_by == "a swap":
        ana.set_entity("zanzibar vault", "shop")
        send(ana, ben)
    ben.forget(**request_)
    first, second = (ben, ana) if forgetter_sends_first else (ana, ben)
    send(first, second), send(second, first)
    assert_gone("zanzibar", ana, ben)
    swap(first, second)
    assert_gone("zanzibar", ana, ben)
    assert ("The vault code is [forgotten]." in contents(ana)) == ("text" in request_)


@pytest.mark.parametrize("request_", FORGETTINGS)
def test_a_log_that_never_held_the_text_refuses_it_later_and_passes_the_erasure_on(ana, ben, machine, send, request_):
    carol = machine("carol")
    tell(ana, "The vault code is zanzibar.")
    ana.save_handoff(NOTE, "shop")
    send(ana, carol)
    ana.forget(**request_)
    send(ana, ben)
    tell(ben, "The vault code is zanzibar, again.", revision=1)
    send(carol, ben)
    send(ben, carol)
    assert_gone("zanzibar", ben, carol)


def test_two_words_forgotten_apart_are_both_gone_and_the_rest_stays(ana, ben, swap):
    tell(ana, "Ask zanzibar about the quokka, then ship.")
    ana.save_handoff(NOTE, "shop")
    swap(ana, ben)
    ana.forget("zanzibar")
    ben.forget("quokka")
    swap(ana, ben)
    assert "Ask [forgotten] about the [forgotten], then ship." in contents(ana)
    assert_gone("zanzibar", ana, ben)
    assert_gone("quokka", ana, ben)


@pytest.mark.parametrize("first_version", ["It is zanzibar", "It is"])
def test_later_versions_that_the_forgetter_never_saw_do_not_keep_the_text(ana, ben, swap, first_version):
    tell(ana, first_version)
    tell(ana, "It is zanzibar.", revision=1)
    ana.save_handoff(NOTE, "shop", timestamp=MAY)
    swap(ana, ben)
    tell(ana, "It is zanzibar. Yes, zanzibar.", revision=2)
    ana.record_compaction("host", "We spoke of zanzibar.")
    ana.save_handoff(NOTE + "\nMore.", "shop", timestamp=MAY + MINUTE)
    ben.forget("zanzibar")
    ben.import_paths(ana.export(ana._store.home.parent / "ana.jsonl").path)
    assert_gone("zanzibar", ben)


def test_an_export_of_one_project_carries_its_erasures(ana, ben, send):
    tell(ana, "The vault code is zanzibar.")
    send(ana, ben)
    ana.forget("zanzibar")
    assert "erased from here" in send(ana, ben, "shop").warnings[0]
    assert_gone("zanzibar", ben)


@pytest.mark.parametrize("request_", FORGETTINGS)
def test_a_handoff_file_that_comes_after_its_erasure_goes_at_the_next_import(ana, ben, send, request_):
    ana.save_handoff(NOTE, "shop", timestamp=MAY)
    ana.forget(**request_)
    send(ana, ben)
    ben.save_handoff(NOTE, "shop")
    send(ben, ana), send(ana, ben)
    assert_gone("zanzibar", ana, ben)
