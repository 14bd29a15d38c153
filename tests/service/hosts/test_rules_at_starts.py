import pytest

from continuity.commands.projects.git import checkout_at
from continuity.sources.parsing.own_output import without_records
from tests.service.hosts.agents import repository

RULE, TASK = "Give depths in metres.", "Repaint the funnel blue."


@pytest.fixture
def pin(memory, project):
    return lambda text=RULE: memory.remember(text, checkout_at(project).remote).mark


def test_a_project_with_no_history_is_given_its_rules_and_no_other_s(claude, memory, pin, tmp_path):
    pin()
    assert RULE in claude().start()
    assert RULE in claude().start("compact")
    memory.remember("Answer briefly.", everywhere=True)
    elsewhere = claude(repository(tmp_path / "bakery")).start()
    assert "Answer briefly." in elsewhere
    assert RULE not in elsewhere


def test_clear_keeps_the_rules_and_nothing_of_the_work(claude, pin):
    tab = claude()
    tab.exchange(f"{TASK} Never sail without the checklist.", "It is blue.")
    pin()
    assert RULE in tab.compact()
    context = tab.clear()
    assert RULE in context
    assert '"Never sail without the checklist."' in context
    assert "recall_past_conversation" in context
    assert "blue" not in context
    assert without_records(context).strip() == ""


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_each_subagent_is_given_the_rules_once(request, host, pin, recorded):
    tab = request.getfixturevalue(host)()
    tab.exchange(TASK, "It is blue.")
    assert tab.hook("SubagentStart", agent_id="before") is None
    mark = pin()
    first, repeat, second = (tab.hook("SubagentStart", agent_id=agent) for agent in ("a1", "a1", "a2"))
    assert (repeat, second) == (None, first)
    assert RULE in first
    assert "blue" not in first
    assert [mark in entry.summary for entry in recorded().log(type="restore_served")] == [True, True]


def test_an_excluded_project_is_given_no_rule(claude, memory, home):
    memory.remember(RULE, everywhere=True)
    (home / "config.toml").write_text('excluded_projects = ["ferry"]\n')
    tab = claude()
    assert tab.start() is tab.hook("SubagentStart", agent_id="a1") is None


def test_a_resumed_session_hears_only_of_rules_pinned_or_retired_since(claude, memory, pin):
    old, tab = pin(), claude()
    assert RULE in tab.start()
    tab.exchange(TASK, "It is blue.")
    assert tab.start("resume") is None

    pin("Give speeds in knots.")
    added = tab.start("resume")
    assert "knots" in added
    assert RULE not in added
    assert "blue" not in added
    tab.exchange("Carry on.", "Carrying on.")
    assert tab.start("resume") is None

    memory.supersede(old)
    retired = tab.start("resume")
    assert f"no longer apply:\n- {RULE}" in retired
    assert "knots" not in retired


def test_a_fork_is_told_only_the_rules_that_its_parent_lacks(claude, pin):
    pin()
    parent, fork = claude(), claude()
    assert RULE in parent.start()
    assert fork.start("fork") is None
    pin("Give speeds in knots.")
    context = claude().start("fork")
    assert "knots" in context
    assert RULE not in context
