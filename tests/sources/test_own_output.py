import pytest

from continuity.sources.parsing.own_output import runs_continuity
from tests.sources.histories import ClaudeSession, texts, turns

RECORD = '<continuity-record project="tidepool">\nDecided: zebrafish\n</continuity-record>'


def test_a_restore_written_back_twenty_times_is_never_stored(memory, tmp_path):
    session = ClaudeSession()
    for number in range(20):
        session.add("attachment", attachment={"type": "hook_additional_context", "content": [RECORD]})
        session.user(f"{RECORD}\nmy own words {number}")
        session.call("mcp__continuity__warm_restore", {"message": "zebrafish"})
        session.result("zebrafish, unwrapped")
        session.call("Bash", {"command": "cd app && continuity recall fish"})
        session.result("zebrafish, unwrapped")
        session.call("Read", {"file_path": "warm_restore_output.md"})
        session.result(f"before {RECORD} after, and one cut short: {RECORD[:-20]}")
        session.assistant(f"As I was told: {RECORD}")
    memory.import_paths(session.save(tmp_path))

    assert "zebrafish" not in repr(turns(memory))
    assert texts(memory, "role = 'user'") == [f"my own words {number}" for number in range(20)]


def test_speaking_of_the_wrapper_loses_nothing(memory, tmp_path):
    session = ClaudeSession()
    session.user(f"Is <continuity-record> a good name? See: {RECORD}")
    memory.import_paths(session.save(tmp_path))
    assert texts(memory) == ["Is <continuity-record> a good name? See:"]


@pytest.mark.parametrize(
    ("command", "is_own"),
    [
        ("continuity restore", True),
        ("CONTINUITY_HOME=var .venv/bin/continuity --home x recall y | head", True),
        ("python3 -m continuity show t12", True),
        (["bash", "-lc", "uv run continuity log"], True),
        (["bash", "-lc", "cd app && continuity log"], True),
        ("pytest -q; continuity status", False),
        ("cd ~/src/continuity && pytest", False),
        ("grep -r continuity docs", False),
        ("git commit -m 'continuity of the curve'", False),
        ("mypy -p continuity --strict", False),
    ],
)
def test_only_running_the_command_hides_a_shells_output(command, is_own):
    assert runs_continuity({"command": command}) is is_own
