"""What a person sees at a terminal, and that a pipe gets none of it."""

import json
import re
import subprocess
import sys
from unicodedata import east_asian_width

import pytest

from continuity.cli.command_list import GROUPS
from continuity.cli.main import cli as root
from tests.pseudo_terminal import STYLE, screen_of
from tests.sources.histories import ClaudeSession

EARLY, LATE = "0c5e77aa-1111-4111-8111-111111111111", "9b1d40fe-2222-4222-8222-222222222222"
HOSTILE = "valve \x1b]0;owned\x07 \x1b[2J \x9b31m \rover \u202edesrever"
QUESTION = ("recall", "leaking valves", "--project", "boat")


def highlighted(screen):
    return set(re.findall(r"\x1b\[31m\x1b\[1m(.*?)\x1b\[0m", screen))


def columns(line):
    return sum(1 + (east_asian_width(each) in "WF") for each in line)


@pytest.fixture
def boat(memory):
    memory.record_turn(EARLY, "user", "Order a valve for the galley.", project="boat", timestamp="2026-03-01T10:00")
    best = "The bilge valve leaks at checkValveSeal."
    return memory.record_turn(LATE, "user", best, project="boat", timestamp="2026-03-02T10:00").position


def test_the_best_hit_comes_first_with_its_matches_highlighted_and_its_session_named(home, boat, cli):
    screen = screen_of(home, *QUESTION)
    first, *rest = STYLE.sub("", screen).splitlines()
    assert first == f"Best match: [t{boat}] 2026-03-02 user · session 9b1d40fe"
    assert any(line.endswith("session 0c5e77aa") for line in rest)
    assert highlighted(screen) == {"valve", "leaks", "checkValveSeal"}
    assert LATE in cli("sessions", "--family", "9b1d40fe").stdout


@pytest.mark.parametrize("variables", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_without_colour_the_layout_is_the_same(home, boat, variables):
    assert screen_of(home, *QUESTION, **variables) == STYLE.sub("", screen_of(home, *QUESTION))


def test_a_pipe_gets_the_agents_text_and_json_is_json_anywhere(home, boat, memory, cli):
    found = memory.recall("leaking valves", "boat")
    assert cli(*QUESTION).stdout == found.text + "\n"
    assert json.loads(screen_of(home, *QUESTION, "--json"))["text"] == found.text


def test_scores_are_left_to_explain(home, boat, cli, monkeypatch):
    monkeypatch.delenv("CONTINUITY_EMBEDDER")
    assert "2 turns" in cli("analyze").stdout
    assert not re.search("importance|score", screen_of(home, *QUESTION))
    assert re.search(rf"t{boat}  score \d", screen_of(home, *QUESTION, "--explain"))


def test_a_handoff_a_replaced_turn_and_no_match_are_all_told(home, boat, memory):
    memory.save_handoff("# Bilge\n## THREADS\nThe valve leaks still.", "boat")
    memory.supersede(f"t{boat}")
    screen = screen_of(home, *QUESTION, NO_COLOR="1")
    assert "handoff 1 THREADS" in screen and "The valve leaks still." in screen and "[replaced]" in screen
    assert screen_of(home, "recall", "zeppelin", "--project", "boat") == "No turn matches.\n"


def test_words_without_spaces_are_highlighted(home, memory):
    memory.record_turn("s", "user", "昨夜船舱漏水了，需要修理。", project="boat")
    assert highlighted(screen_of(home, "recall", "漏水", "--project", "boat")) == {"漏水"}


@pytest.mark.parametrize("arguments", [("recall", "valve"), ("sessions",), ()])
def test_stored_text_cannot_steer_the_terminal(home, memory, tmp_path, arguments):
    session = ClaudeSession(f"id{HOSTILE}", directory=f"/gone/{HOSTILE}", gitBranch=HOSTILE)
    session.chat(f"{HOSTILE} \x1b[5m", f"The {HOSTILE} is mended, and it holds. Shall I test the {HOSTILE} too?")
    memory.import_paths(session.save(tmp_path, "hostile.jsonl"), HOSTILE)
    screen = screen_of(home, *arguments)
    assert "owned" in screen and "\x1b[5m" not in screen
    assert STYLE.sub("", screen).replace("\n", "").isprintable()


@pytest.mark.parametrize("width", [80, 64])
def test_sessions_fit_the_terminal_in_any_script(home, memory, tmp_path, width):
    session = ClaudeSession(LATE, directory="/gone/a/rather/long/way/down/boat", gitBranch="fix/" + "bilge-" * 12)
    session.chat("船舱漏水了" * 30, "已经更换了阀门和密封圈" * 20 + "。 Shall I " + "really " * 30 + "go on?")
    memory.import_paths(session.save(tmp_path))
    screen = screen_of(home, "sessions", columns=width, NO_COLOR="1")
    assert width - 8 < max(map(columns, screen.splitlines())) <= width
    assert f"boat &&\n           claude --resume {LATE}\n" in screen


def test_a_bare_command_says_what_is_recorded_and_what_to_try(home, boat):
    screen = screen_of(home, NO_COLOR="1")
    assert "2 sessions, 2 turns and 0 handoffs, in 1 project" in screen and "The bilge valve" in screen
    assert {"sessions", "recall"} <= set(re.findall(r"  continuity (\w+)", screen)) <= set(root.commands)


def test_a_bare_command_with_no_store_creates_none(home):
    screen = screen_of(home)
    assert "Nothing is recorded yet" in screen and "continuity import" in screen and not home.exists()


def test_a_bare_command_in_a_pipe_prints_the_help_and_options_alone_are_a_mistake(cli):
    bare = subprocess.run([sys.executable, "-m", "continuity"], capture_output=True, text=True, check=True)
    assert bare.stdout == cli("--help").stdout
    assert "Missing command" in cli(status=2).stderr


def test_every_command_is_in_one_group_of_the_help():
    listed = sorted(name for names in GROUPS.values() for name in names)
    assert listed == sorted(root.commands), "list each command in GROUPS, in service/cli/command_list.py"


def test_the_help_begins_with_everyday_commands_and_cuts_no_line(home):
    screen = screen_of(home, "--help")
    assert "Every day:\n  sessions " in screen and screen.index("  recall ") < screen.index("  analyze ")
    assert not re.search(r"\w\.\.\.$", screen, re.MULTILINE) and max(map(len, screen.splitlines())) <= 80
    for command in root.commands.values():
        assert re.match(r".*?\.(?= |$)", " ".join(command.help.split()))[0] in " ".join(screen.split())


def test_the_table_of_the_log_leaves_analyses_out_unless_asked(memory, cli, monkeypatch):
    for number in range(3):
        memory.record_turn("s", "user", f"Mend sail {number}.")
    memory.save_handoff("# Sails\n## WORK\nMended.")
    monkeypatch.delenv("CONTINUITY_EMBEDDER")
    cli("analyze")
    table = cli("log", "--limit", 3).stdout
    assert "_analyzed" not in table and table.count("turn_recorded") == 2 and "handoff_saved" in table
    for asking in (["--analyses"], ["--type", "turn_analyzed"], ["--json"]):
        assert "turn_analyzed" in cli("log", "--limit", 3, *asking).stdout
