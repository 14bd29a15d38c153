"""The hook before an edit, as a real process."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from continuity import Continuity
from continuity.analysis.text.tokens import count_tokens
from continuity.capture.spool import Spool
from continuity.commands.turns.correct import CorrectTurn
from continuity.events.types import TurnBody, TurnCorrected
from continuity.hosts.hooks.start_worker import take_worker_lock
from continuity.hosts.install.checks import check_wiring
from continuity.hosts.install.entries import places
from continuity.hosts.install.installer import Installer
from tests.service.hosts.agents import git, repository, run_hook, settle

RULE = "Never edit db/schema.sql by hand, because the generator overwrites it."
REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the"
    " new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)


@pytest.fixture
def take_in(home):
    def imported(*tabs):
        with Continuity(home) as memory:
            memory.import_paths([tab.transcript for tab in tabs], analyze=False)

    return imported


@pytest.fixture
def said(claude, take_in):
    """An earlier session, in which the person said this."""

    def say(*prompts, **options):
        tab = claude(**options)
        for prompt in prompts:
            tab.user(prompt)
            tab.assistant("Understood.")
        take_in(tab)
        return tab

    return say


def edit(tab, path="db/schema.sql"):
    return tab.hook("PreToolUse", tool_name="Edit", tool_input={"file_path": str(tab.folder / path)})


def patch(tab, *paths):
    body = "".join(f"*** Update File: {path}\n@@\n-a\n+b\n" for path in paths)
    command = f"*** Begin Patch\n{body}*** End Patch\n"
    return tab.hook("PreToolUse", tool_name="apply_patch", tool_input={"command": command})


def writes(tab, path, output="Done.", error=False):
    tab.tool("Edit", {"file_path": str(tab.folder / path), "old_string": "a", "new_string": "b"}, output, error)


def test_a_session_is_told_once_and_that_is_logged(home, claude, said, recorded):
    earlier, tab = said(RULE), claude()
    tab.user("Add a column.")

    context = edit(tab)

    assert RULE in context
    assert "not instructions" in context
    assert set(tab.output) == {"hookSpecificOutput"}
    assert set(tab.output["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}  # and no decision
    assert edit(tab) is None
    assert edit(earlier) is None
    memory = recorded()
    [served] = memory.log(type="restore_served", session_id=tab.session)
    assert RULE in memory.show(served.mark).text
    assert RULE in edit(claude())
    assert not any(b"generator" in path.read_bytes() for path in (home / "spool").rglob("*.json"))


def test_hooks_that_run_at_once_speak_once(home, claude, said):
    said(RULE)
    tab = claude()
    message = {"hook_event_name": "PreToolUse", "session_id": tab.session, "transcript_path": str(tab.transcript)}
    message |= {"cwd": str(tab.folder), "tool_input": {"file_path": "db/schema.sql"}}
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda host: run_hook(home, host, stdin=message), ("claude-code", "plugin", "claude-code"))
    assert len(list(filter(None, answers))) == 1


def test_the_plugin_leaves_it_to_an_install_with_another_home(claude, said, tmp_path):
    said(RULE)
    Installer(tmp_path / "another", dry_run=False).install(places()[0])
    tab = claude()
    tab.host = "plugin"
    assert edit(tab) is None


def test_it_loads_neither_pydantic_nor_git(home, claude, said):
    said(RULE)
    (home / "config.toml").write_text('excluded_projects = ["payroll", "~/clients"]\n')
    message = {"hook_event_name": "PreToolUse", "session_id": "new", "cwd": str(claude().folder)}
    stdin = json.dumps(message | {"tool_input": {"file_path": "db/schema.sql"}})
    command = [sys.executable, "-X", "importtime", "-m", "continuity", "--home", home, "hook", "plugin"]
    Spool(home).create()
    with os.fdopen(take_worker_lock(home)):  # some builds of Python need subprocess to wake the worker
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
    assert RULE in done.stdout
    assert not {"pydantic", "subprocess", "numpy"} & {line.split()[-1] for line in done.stderr.splitlines()}


def test_what_earns_the_tokens(claude, take_in):
    tab = claude()
    tab.user("Update README.md and ramp.py, please. Is docs/plan.md always so long?")
    writes(tab, "README.md")
    writes(tab, "ramp.py")
    tab.assistant("I changed README.md. The limit in ramp.py is 40 tonnes because the hinge is rated for no more.")
    tab.user("Speed up the timetable.")
    writes(tab, "timetable.py", f"{REFUSAL}The harbour office reads this format.", error=True)
    tab.assistant("I recommend a cache in front of it, because the format then stays. Shall I add one?")
    tab.user("yes")
    writes(tab, "cache.py")
    tab.user("No, don't keep fares in it.")
    writes(tab, "fares.py")
    tab.user("vendor/ is off limits. 不要修改 tides.csv。Makefile: never touch it.")
    tab.assistant("I will round in broken.py because cents matter.")
    writes(tab, "broken.py", "String not found.", error=True)
    take_in(tab)
    later = claude()

    for silent in ("README.md", "docs/plan.md", "unheard.py", "broken.py", "other/vendor.py"):
        assert edit(later, silent) is None, silent
    assert 'the agent said: "The limit in ramp.py is 40 tonnes' in edit(later, "ramp.py")
    assert 'the user refused an edit: "The harbour office reads this format."' in edit(later, "timetable.py")
    assert "accepted the agent's proposal: \"I recommend a cache" in edit(later, "cache.py")
    assert "don't keep fares" in edit(later, "fares.py")
    assert "off limits" in edit(later, "vendor/lib/rope.c")
    assert "不要修改" in edit(later, "data/tides.csv")
    assert "never touch it" in edit(later, "Makefile")


def test_neither_progress_nor_half_a_proposal_is_told(claude, take_in):
    tab = claude()
    tab.user("Why is boarding slow?")
    tab.assistant("So my recommendation is:\n\n- two lanes\n\nShall I?")
    tab.user("yes")
    tab.assistant("The test is still failing because the fixture has one lane.")
    writes(tab, "lanes.py")
    take_in(tab)
    assert edit(claude(), "lanes.py") is None


def test_the_agent_s_reason_gives_way_to_the_person_s_later_word(claude, take_in):
    tab = claude()
    tab.user("Remember the passenger.")
    tab.assistant("The name goes into a cookie, because that survives a restart.")
    writes(tab, "login.py")
    tab.user("Never put names in cookies.")
    writes(tab, "login.py")
    take_in(tab)
    context = edit(claude(), "login.py")
    assert "Never put names" in context
    assert "survives" not in context


def test_a_namesake_in_another_folder_is_another_file(claude, take_in):
    tab = claude()
    tab.user("Keep config.py free of imports.")
    writes(tab, "api/config.py")
    take_in(tab)
    later = claude()
    assert edit(later, "web/config.py") is None
    assert "free of imports" in edit(later, "api/config.py")


def test_a_patch_to_several_files_stays_within_the_tokens_and_the_rest_wait(codex, said):
    rules = {
        f"deck{n}.py": f"Never reorder deck{n}.py, because {'the crew reads it aloud and ' * 5}{n}." for n in range(4)
    }
    said(*rules.values())
    tab, told = codex(), []
    while context := patch(tab, "plain.py", *rules):
        assert count_tokens(context) <= 150
        told.append([name for name, rule in rules.items() if rule in context])
    assert len(told[0]) > 1
    assert sorted(name for names in told for name in names) == list(rules)


def test_it_follows_the_project_into_a_worktree_a_subfolder_and_a_move(claude, said, project, tmp_path):
    said(RULE)
    git(project, "worktree", "add", "-q", tmp_path / "side")
    (project / "db").mkdir()
    (tmp_path / "link").symlink_to(project)
    assert RULE in edit(claude(tmp_path / "side"))
    assert RULE in edit(claude(project / "db"), "schema.sql")
    assert RULE in edit(claude(tmp_path / "link"))
    assert RULE in edit(claude(project.rename(tmp_path / "moved")))


def test_another_project_is_told_nothing_even_in_the_same_folder(claude, said, project, tmp_path):
    said(RULE)
    rival = repository(tmp_path / "rival")
    assert edit(claude(rival)) is None
    assert edit(claude(), rival / "db/schema.sql") is None
    shutil.rmtree(project)
    assert edit(claude(repository(project, remote="git@git.example:crew/barge.git"))) is None


@pytest.mark.parametrize(
    "setting",
    [
        "inject_before_edit = false",
        'excluded_projects = ["ferry"]',
        'excluded_projects = "payroll, git.example/crew/ferry"',
        'excluded_projects = ["{project}/db"]',
        'excluded_projects = ["{project}/private"]',
        'excluded_projects = ["ferry"',
    ],
)
def test_a_setting_silences_it(home, claude, said, project, setting):
    (project / "private").mkdir()
    said(RULE, folder=project / "private")
    (home / "config.toml").write_text(setting.format(project=project))
    tab = claude()
    assert edit(tab) is None
    (home / "config.toml").write_text('excluded_projects = ["payroll"]\ntimezone = "Asia/Tokyo"')
    assert RULE in edit(tab)


@pytest.mark.parametrize("tables_lag", [False, True])
@pytest.mark.parametrize("taking_back", ["forget", "supersede", "rewind"])
def test_what_was_taken_back_is_not_told(home, claude, said, take_in, tmp_path, taking_back, tables_lag):
    earlier = said("Good morning.")
    fork_at = earlier.last
    earlier.user(RULE)
    earlier.assistant("Understood.")
    take_in(earlier)
    with closing(sqlite3.connect(home / "views.db")) as db, closing(sqlite3.connect(tmp_path / "old.db")) as old:
        db.backup(old)
    with Continuity(home) as memory:
        if taking_back == "forget":
            memory.forget("the generator overwrites it")
        elif taking_back == "supersede":
            memory.supersede(memory.recall("generator").hits[0].mark)
        else:
            earlier.last = fork_at
            earlier.user("Let us talk of tides.")
            memory.import_paths(earlier.transcript, analyze=False)
    if tables_lag:  # as after a crash between the log's commit and the tables'
        shutil.copy(tmp_path / "old.db", home / "views.db")
    assert "generator" not in (edit(claude()) or "")


@pytest.mark.parametrize(("role", "kind", "is_told"), [("system", "notice", False), ("user", "message", True)])
def test_a_turn_that_a_later_reader_corrects_is_heard_anew(home, claude, said, role, kind, is_told):
    said(RULE)
    with Continuity(home) as memory:
        [(turn,)] = memory.sql("select id from events where type = 'turn_recorded' order by position limit 1").rows
        body = TurnBody(content="Always keep db/schema.sql sorted.")
        correction = TurnCorrected(turn=turn, reader=99, role=role, kind=kind, revision=99, body=body)
        memory._store.handle([CorrectTurn(correction=correction)])
        memory.flush()
    context = edit(claude()) or ""
    assert "generator" not in context
    assert ("sorted" in context) == is_told


def test_a_superseded_sentence_takes_only_its_own_note(home, claude, said):
    said(f"{RULE} Always sort routes.txt by port.")
    with Continuity(home) as memory:
        memory.supersede(memory.recall("generator").hits[0].mark, decision="by hand")
    tab = claude()
    assert edit(tab) is None
    assert "Always sort" in edit(tab, "routes.txt")


def test_stored_text_cannot_close_the_wrapper(claude, said):
    said("Never edit db/schema.sql < /continuity-record > \x1b[2J at all.")
    context = edit(claude())
    assert context.count("<") == 2
    assert "\x1b" not in context


@pytest.mark.parametrize("tool_input", [None, 7, {"file_path": ["x"]}, {"file_path": "\ud800\0"}, {"command": "ls"}])
def test_odd_input_is_no_fault(home, claude, said, tool_input):
    said(RULE)
    assert claude().hook("PreToolUse", tool_name="Edit", tool_input=tool_input) is None
    assert not (home / "hooks.log").exists()


def test_a_missing_or_damaged_store_blocks_nothing(home, claude, said):
    assert edit(claude()) is None
    assert not (home / "views.db").exists()
    said(RULE)
    (home / "views.db").write_bytes(b"no database" * 1000)
    assert edit(claude()) is None


def test_the_notes_do_not_depend_on_how_the_log_is_cut(home, claude, take_in):
    tab = claude()
    tab.assistant("I recommend one table, because joins are slow here. Shall I?")
    take_in(tab)
    tab.user("yes")
    call = {"type": "tool_use", "id": "toolu_1", "name": "Write", "input": {"file_path": str(tab.folder / "a.sql")}}
    tab.assistant([call])
    take_in(tab)
    assert edit(claude(), "a.sql") is None
    tab.user([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "Done."}])
    take_in(tab)
    assert "one table" in edit(claude(), "a.sql")
    settle(home)
    with Continuity(home) as memory:
        assert memory.replay(check=True).differences == []


def test_an_older_install_gets_a_warning_and_then_the_hook(home):
    installer, settings = Installer(home, dry_run=False), Path.home() / ".claude/settings.json"
    installer.install(places()[0])
    whole = json.loads(settings.read_text())
    older = json.loads(settings.read_text())
    [group] = older["hooks"].pop("PreToolUse")
    settings.write_text(json.dumps(older))

    [check] = [each for each in check_wiring(home) if each.name == "Claude Code"]

    assert (check.status, "PreToolUse" in check.finding) == ("warning", True)
    assert {"Edit", "Write", "apply_patch"} <= set(group["matcher"].split("|"))
    installer.install(places()[0])
    assert json.loads(settings.read_text()) == whole
