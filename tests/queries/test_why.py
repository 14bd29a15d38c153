"""`why`, on histories that a runtime records and that Claude Code writes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import continuity
from continuity import Continuity, ContinuityError
from continuity.analysis.text.tokens import count_tokens
from tests.service.hosts.agents import ClaudeTab, CodexTab, git, repository
from tests.service.hosts.test_before_edit import REFUSAL

MADE = "[main 1a2b3c4] Cap the load\n 1 file changed"
AGAIN = "[main 5d6e7f8] Cap the load again\n 1 file changed"


class Day(ClaudeTab):
    def edit(self, path, output="Done.", error=False):
        self.tool("Edit", {"file_path": f"{self.folder}/{path}", "old_string": "a", "new_string": "b"}, output, error)

    def shell(self, command, output="", error=False):
        self.tool("Bash", {"command": command}, output, error)

    def why(self, path="src/ramp.py", **options):
        with Continuity(self.home) as memory:
            memory.import_paths(self.transcripts, analyze=False)
            return memory.why(path, **options)


@pytest.fixture
def day(home, tmp_path):
    return Day(home, "/elsewhere/ada/ferry", tmp_path / "transcripts")


def quotes(found):
    return [(quote.speaker, quote.text) for quote in found]


def test_each_change_has_its_request_reason_and_commit_newest_first(day):
    day.user("Lorries are bending the ramp. Find out why.")
    day.assistant("It has no limit. I recommend a cap of 40 tonnes. Shall I add it?")
    day.user("yes")
    day.assistant("Let me read the code first.")
    day.assistant("The cap goes into the loader, because every lane passes through it.")
    day.edit("src/ramp.py")
    day.assistant("Now docs/ramp.md gets a line on the cap.")
    day.edit("docs/ramp.md")
    day.shell("git commit -am 'Cap the load'", MADE)
    day.user("Log each lorry that is turned away.")
    day.assistant("Looking at the logger.")
    day.user("continue")
    day.edit("src/ramp.py")
    day.assistant("Each refusal in ramp.py now leaves a line with the plate.")

    found = day.why()

    newer, older = found.changes
    assert quotes(newer.request) == [("user", "Log each lorry that is turned away.")]
    assert quotes(newer.reason) == [("agent", "Each refusal in ramp.py now leaves a line with the plate.")]
    assert [quote.act for quote in older.request] == ["had asked", "proposed", "agreed"]
    assert "bending" in older.request[0].text
    assert "40 tonnes" in older.request[1].text
    assert quotes(older.reason) == [("agent", "The cap goes into the loader, because every lane passes through it.")]
    assert (newer.commit, older.commit) == (None, "1a2b3c4")
    assert found.text.index("turned away") < found.text.index("bending") < found.text.index("1a2b3c4")
    assert all(mark in found.text for mark in found.marks)

    then = day.why(as_of=int(older.marks[0][1:]))
    assert [change.commit for change in then.changes] == [None]
    for budget in (1, 25, 60, 120, 200):
        small = day.why(budget=budget)
        assert count_tokens(small.text) == small.tokens <= budget
        assert len(small.changes) + small.left_out == 2
    assert "turned away" in small.text


def test_a_number_goes_with_the_item_that_it_picks(day):
    day.user("How can boarding be quicker?")
    day.assistant("Three ways:\n1. Open a second lane.\n2. Weigh lorries on the quay.\n3. Sell tickets ahead.")
    day.user("do 2")
    day.edit("src/ramp.py")
    assert [text for _, text in quotes(day.why().changes[0].request)][1:] == ["Weigh lorries on the quay.", "do 2"]


def test_a_number_may_pick_from_an_earlier_list(day):
    day.user("How can boarding be quicker?")
    day.assistant("Three ways:\n1. Open a second lane.\n2. Weigh lorries on the quay.\n3. Sell tickets ahead.")
    day.user("3 sounds right, though the kiosk will need paper")
    day.edit("src/tickets.py")
    day.assistant("Tickets are on sale a week ahead.")
    day.user("ok, do 1+2 next")
    day.edit("src/ramp.py")
    assert ("agent", "Sell tickets ahead.") in quotes(day.why("tickets.py").changes[0].request)
    assert quotes(day.why().changes[0].request) == [
        ("agent", "Open a second lane. […] Weigh lorries on the quay."),
        ("user", "ok, do 1+2 next"),
    ]


def test_an_unrelated_prompt_and_small_talk_are_no_grounds(day):
    day.user("local")
    day.assistant("I recommend a cap of 40 tonnes. Shall I add it?")
    day.user("yes")
    day.assistant("Yep, agreed.")
    day.edit("src/ramp.py")
    day.assistant("The branch has:\n1. An older fix to the harbour timetable")
    day.user("commit and continue")
    day.edit("src/lanes.py")
    [change] = day.why().changes
    assert [quote.act for quote in change.request] == ["proposed", "agreed"]
    assert [text for _, text in quotes(change.reason)] == []
    assert "timetable" not in day.why("lanes.py").text


def test_a_pasted_prompt_s_wrapped_lines_are_one_sentence(day):
    day.user("The loader in ramp.py lets a second lorry on while the first is still on the\nhinge. Nit.")
    day.edit("src/ramp.py")
    assert "still on the hinge." in day.why().text


def test_a_hard_reset_is_told_with_the_commit(day):
    day.user("Cap the load on the ramp.")
    day.edit("src/ramp.py")
    day.shell("git commit -am 'Cap the load'", MADE)
    day.shell("git branch cap && git reset --hard HEAD~1", "HEAD is now at 9999999 Earlier")
    assert 'Committed 1a2b3c4 "Cap the load"; a hard reset followed' in day.why().text


@pytest.mark.parametrize(
    ("commands", "commit"),
    [
        ([("git add src && git commit -m 'Cap the load'", MADE)], "1a2b3c4"),
        ([("git add '*.py'", ""), ("git commit -m 'Cap the load'", MADE)], "1a2b3c4"),
        ([("cd src && git commit ramp.py -m 'Cap the load'", MADE)], "1a2b3c4"),
        ([("git add docs && git commit -m 'Cap the load'", MADE)], None),
        ([("git add docs && git commit -m 'Cap the load'", MADE), ("git commit -am 'Cap'", AGAIN)], "5d6e7f8"),
        ([("git commit -m 'Cap the load'", MADE)], None),
        ([("git commit -m -a", MADE)], None),
        ([("git add -A && git commit docs -m 'Cap the load'", MADE)], None),
        ([("git add . ':!src' && git commit -m 'Cap the load'", MADE)], None),
        ([("git add . && git restore --staged src/ramp.py && git commit -m 'Cap the load'", MADE)], None),
        ([("git -C ../barge commit -am 'Cap the load'", MADE)], None),
        ([("git checkout -- src/ramp.py", ""), ("git commit -am 'Cap the load'", MADE)], None),
        ([("git stash", ""), ("git commit -am 'Cap the load'", MADE)], None),
        ([("git commit -am 'Cap the load'", MADE), ("git commit --amend -m 'Cap'", AGAIN)], "5d6e7f8"),
        ([("git commit -am 'Cap the load'", MADE), ("git reset HEAD~1", "")], None),
        ([("git commit -am 'Cap the load'", "Exit code 1\nhusky - pre-commit script failed", True)], None),
        ([("git log -1", MADE)], None),
    ],
)
def test_a_commit_is_named_only_if_it_can_hold_the_change(day, commands, commit):
    day.user("Cap the load on the ramp.")
    day.shell("git commit -am 'Earlier'", "[main 9999999] Earlier")
    day.edit("src/ramp.py")
    for command in commands:
        day.shell(*command)
    assert [change.commit for change in day.why().changes] == [commit]


def test_commit_all_takes_no_new_file(day):
    day.user("Cap the load on the ramp.")
    path = f"{day.folder}/src/ramp.py"
    day.tool("Write", {"file_path": path, "content": "CAP = 40"}, f"File created successfully at: {path}")
    day.shell("git commit -am 'Cap the load'", MADE)
    day.shell("git add -A; git commit -m 'Cap the load again'", AGAIN)
    assert [change.commit for change in day.why().changes] == ["5d6e7f8"]


def test_refused_failed_and_rewound_edits_are_no_changes(day):
    day.user("Cap the load on the ramp.")
    day.edit("src/ramp.py", "String not found.", error=True)
    day.edit("src/ramp.py", f"{REFUSAL}Not yet.", error=True)
    day.shell("sed -i s/30/40/ src/ramp.py", "Exit code 1\nsed: no such file", error=True)
    day.assistant("Nothing is changed.")
    assert "No change to src/ramp.py is on record" in day.why().text

    fork_at = day.last
    day.user("Paint the ramp pink.")
    day.edit("src/ramp.py")
    day.last = fork_at
    day.user("Raise the cap to 40.")
    day.shell("sed -i s/30/40/ src/ramp.py")
    found = day.why()
    assert [quotes(change.request) for change in found.changes] == [[("user", "Raise the cap to 40.")]]
    assert "pink" not in found.text
    assert "1 edit that a rewind" in found.text


def test_superseded_and_forgotten_words_are_not_quoted(day, home):
    day.user("Cap the load on the ramp. Use 30 tonnes.")
    day.assistant("The cap in ramp.py is low because the hinge is old.")
    day.edit("src/ramp.py")
    [change] = day.why().changes
    with Continuity(home) as memory:
        memory.supersede(change.request[0].mark, decision="30 tonnes")
        memory.supersede(change.reason[0].mark)
        text = memory.why("ramp.py").text
        assert '"Cap the load on the ramp."' in text
        assert "a part is replaced" in text
        assert "30 tonnes" not in text
        assert "hinge" not in text
        memory.forget("Cap the load")
        assert "Cap the load" not in memory.why("ramp.py").text


def test_a_subagent_s_edit_has_the_person_s_request_and_its_own_task(day):
    day.user("Make every lane respect the cap.")
    day.assistant("Handing that over.")
    helper = Day(day.home, day.folder, day.transcripts)
    helper.session, helper.clock = day.session, day.clock
    helper.transcript = day.transcript.with_suffix("") / "subagents/agent-a1.jsonl"
    write = helper.write
    helper.write = lambda record: write(record | {"isSidechain": True, "agentId": "a1"})
    helper.user("Add the cap to the stern lane.")
    helper.assistant("The check sits in ramp.py because both lanes share it.")
    helper.edit("src/ramp.py")
    day.clock = helper.clock
    day.shell("git commit -am 'Cap the load'", MADE)

    [change] = day.why().changes

    assert (change.by_subagent, change.commit, change.host) == (True, "1a2b3c4", "claude-code")
    assert quotes(change.request) == [
        ("user", "Make every lane respect the cap."),
        ("agent", "Add the cap to the stern lane."),
    ]
    assert [quote.speaker for quote in change.reason] == ["subagent"]


def test_a_path_may_be_given_in_any_way(home, tmp_path, monkeypatch):
    project = repository(tmp_path / "ferry")
    git(project, "worktree", "add", "-q", tmp_path / "side")
    day = Day(home, project, tmp_path / "transcripts")
    day.user("Tidy everything up.")
    for path in ("src/ramp.py", "src/util.py", "web/util.py", "README.md", ".claude/worktrees/x/src/ramp.py"):
        day.edit(path)
    codex = CodexTab(home, project / "src", day.transcripts, hours_ago=0.01)
    codex.user("Name the lanes.")
    call = {"type": "custom_tool_call", "call_id": "c1", "name": "apply_patch"}
    codex.write({"type": "response_item", "payload": call | {"input": "*** Update File: ramp.py\n"}})
    (project / "web").mkdir()
    (project / "web/README.md").touch()
    assert [len(change.marks) for change in day.why().changes] == [1, 2]

    with Continuity(home) as memory:
        spellings = (
            "ramp.py",
            "src\\ramp.py",
            "src/ramp.py:12",
            project / "src/ramp.py",
            tmp_path / "side/src/ramp.py",
        )
        for spelling in (*spellings, "/far/away/src/ramp.py", "D:\\Work\\Ferry\\SRC\\ramp.py"):
            assert memory.why(spelling).path == "src/ramp.py", spelling
        both = memory.why("util.py")
        assert (both.changes, both.candidates) == ([], ["src/util.py", "web/util.py"])
        assert "- web/util.py" in both.text
        assert memory.why("web").candidates == ["web/util.py"]
        for unknown in ("amp.py", "%.py", project / "lib/ramp.py"):
            assert "No change to" in memory.why(unknown).text

        monkeypatch.chdir(project / "web")
        for path, meant in (("util.py", "web/util.py"), ("../src/util.py", "src/util.py"), ("README.md", None)):
            assert memory.why(path).path == meant
        assert memory.why("src/util.py").path == "src/util.py"
        with pytest.raises(ContinuityError, match="path"):
            memory.why(" ")


def test_projects_are_kept_apart_and_windows_ignores_case(home, tmp_path, day):
    day.user("Cap the load on the ramp.")
    day.edit("src/ramp.py")
    other = Day(home, "C:\\Work\\barge", day.transcripts)
    other.user("Grease the barge's ramp.")
    other.tool("Edit", {"file_path": "C:\\Work\\barge\\src\\ramp.py"}, "Done.")
    other.user("Paint the barge's ramp.")
    other.tool("Edit", {"file_path": "c:\\work\\Barge\\Src\\Ramp.py"}, "Done.")

    assert day.why().candidates == ["src/ramp.py (in ferry)", "src/ramp.py (in barge)"]
    assert "barge" not in day.why(project="ferry").text
    assert len(day.why(project="barge").changes) == len(day.why("/mnt/c/work/barge/src/ramp.py").changes) == 2


def test_the_command_on_the_demo(home):
    with Continuity(home) as memory:
        memory.import_paths(Path(continuity.__file__).with_name("demo_history"), "allotment", analyze=False)
    command = [sys.executable, "-m", "continuity", "--home", home, "why", "booking.py", "--json"]
    [change] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["changes"]
    assert "plot 14" in change["request"][0]["text"]
    assert change["commit"] == "4c1e9a7"
