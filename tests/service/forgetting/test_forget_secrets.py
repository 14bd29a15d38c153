"""`forget --secrets` on a store that a weaker scrubber filled."""

import json
from unittest.mock import patch

import pytest

from continuity import ContinuityError
from continuity.analysis.secrets import redaction, tool_input
from continuity.projections.tables.turns import turns_where
from tests.disk import files_holding

SECRETS = [f"zq{number}Vx7{number}Lm2Kd9wR" for number in range(7)]
SYSTEM_LOG = "login by <private> failed\nretrying the ferry gateway"


@pytest.fixture
def leaky(memory):
    with (
        patch.object(redaction, "find_secrets", return_value=[]),
        patch.object(tool_input, "find_secrets", return_value=[]),
        patch.object(tool_input, "is_secret_field", return_value=False),
    ):
        tools = [
            {"name": "Bash", "input": {"command": f"mysql -u root -p{SECRETS[1]} tides"}, "output": SYSTEM_LOG},
            {"name": "Http", "input": {"password": SECRETS[2]}, "output": f"Authorization: Token {SECRETS[3]}"},
        ]
        memory.record_turn("a", "user", f"Use DB_PASSWORD_PROD={SECRETS[0]} for the ferry.", project="ferry")
        memory.record_turn("a", "assistant", "Connected.", tools=tools)
        memory.record_compaction("a", f"The URL is postgres://app:{SECRETS[4]}@db/tides.")
        memory.save_handoff(f"# HANDOFF S1\n## WORK\n- export API_TOKEN={SECRETS[5]}\n- Moor the ferry", "ferry")
        memory.record_turn("b", "user", f"password: {SECRETS[6]}", project="barge")
        memory.flush()
    return memory


def stored(home):
    return [secret for secret in SECRETS if files_holding(home, secret)]


def test_each_secret_goes_from_every_file_and_all_else_stays(leaky, home):
    assert stored(home) == SECRETS
    result = leaky.forget(secrets=True)

    assert (result.turns, result.handoffs, result.others) == (3, 1, 1)
    assert stored(home) == []
    asked, answered, _ = leaky._store.ask(lambda scope: turns_where(scope.view, "TRUE"), None)
    assert asked.content == "Use DB_PASSWORD_PROD=[redacted] for the ferry."
    assert answered.tools[0].input == {"command": "mysql -u root -p[redacted] tides"}
    assert answered.tools[0].output == SYSTEM_LOG
    assert "Moor the ferry" in leaky.restore(project="ferry").text
    assert leaky.verify().ok
    assert leaky.forget(secrets=True).is_empty


def test_it_can_be_confined_to_a_project(leaky, home):
    leaky.forget(secrets=True, project="ferry")
    assert stored(home) == SECRETS[-1:]


def test_the_command_shows_first_and_erases_when_told(leaky, home, cli):
    assert "3 turns, 1 handoff" in cli("forget", "--secrets", "--dry-run").stdout
    cli("forget", "--secrets", status=1)
    assert stored(home) == SECRETS
    assert json.loads(cli("forget", "--secrets", "--yes", "--json").stdout)["turns"] == 3
    assert stored(home) == []
    assert cli("forget", "--secrets").stdout == "Nothing matches.\n"


@pytest.mark.parametrize("title", ["HANDOFF S1", "Notes"])
def test_a_forgotten_handoff_stays_forgotten_when_the_scrubber_has_learnt_more(memory, home, title):
    markdown = f"# {title}\n- The ferry's API_TOKEN={SECRETS[0]}\n"
    with patch.object(redaction, "find_secrets", return_value=[]):
        memory.save_handoff(markdown)
    memory.forget("ferry")
    assert memory.save_handoff(markdown).duplicate
    assert files_holding(home, "ferry") == []


def test_a_text_and_the_secrets_are_not_forgotten_in_one_call(leaky):
    with pytest.raises(ContinuityError, match="either a text or the secrets"):
        leaky.forget("ferry", secrets=True)
