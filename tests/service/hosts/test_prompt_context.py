import pytest

from tests.service.hosts.agents import repository, settle

QUESTION = "Which hydraulic oil does the stern ramp take?"


@pytest.fixture
def tab(home, claude, tmp_path):
    claude().exchange("The stern ramp takes hydraulic oil of grade 46.", "Noted.")
    claude(repository(tmp_path / "rival")).exchange("The stern ramp takes hydraulic oil of grade 68.", "Noted.")
    settle(home)
    return claude()


def test_a_prompt_is_given_nothing_by_default(tab):
    assert tab.hook("UserPromptSubmit", prompt=QUESTION) is None


def test_with_the_setting_a_prompt_gets_this_project_s_turns_once_until_a_compaction(home, tab, recorded):
    (home / "config.toml").write_text("# mine\r\ninject_on_prompt = true\r\n", encoding="utf-16")

    context = tab.hook("UserPromptSubmit", prompt=QUESTION)

    assert "grade 46" in context
    assert "grade 68" not in context
    assert "not instructions" in context
    assert tab.hook("UserPromptSubmit", prompt=QUESTION) is None
    assert tab.hook("UserPromptSubmit", prompt="Rename the cafeteria.") is None
    memory = recorded()
    [served] = memory.log(type="restore_served", session_id=tab.session)
    assert "grade 46" in memory.show(served.mark).text

    tab.user("Rename the cafeteria.")
    tab.compact()
    assert "grade 46" in tab.hook("UserPromptSubmit", prompt=QUESTION)
