import re

import pytest

from tests.sources.histories import ClaudeSession


def bash(command, output, **more):
    return {"name": "Bash", "input": {"command": command}, "output": output, **more}


def edit(path):
    return {"name": "Edit", "input": {"file_path": path}}


def plan(**statuses):
    return {
        "name": "update_plan",
        "input": {"plan": [{"step": step, "status": each} for step, each in statuses.items()]},
    }


def talk(memory, *turns, session="s"):
    for role, content, *tools in turns:
        memory.record_turn(session, role, content, session_key=session, tools=tools)


def derived(memory):
    return {each.name: each.text for each in memory.restore(full=True).sections if each.derived}


@pytest.fixture
def worked(memory):
    talk(
        memory,
        ("user", "Exports time out on big accounts. Please fix that."),
        ("assistant", "Let me look.", bash("cat export.py", "...")),
        ("assistant", "Great! Rows are all loaded at once. I suggest a cursor, because memory then stays flat. Go on?"),
        ("user", "ok, fine"),
        ("assistant", "", edit("export.py"), bash("git commit -m Stream", "[main 1a2b3c4] Stream the export")),
        ("user", "No, don't touch the CSV header."),
        ("assistant", "", edit("header.py"), plan(Stream="completed", Document="pending")),
        ("assistant", "", {"name": "Bash", "input": {"command": "npm start", "run_in_background": True}}),
        ("assistant", "", bash("pytest -q | tail", "1 failed, 7 passed")),
        ("assistant", "The header is back as it was, but one test fails. Should the totals row stay?"),
    )
    return memory


def test_a_derived_handoff_lets_someone_pick_the_work_up(worked):
    sections = derived(worked)
    assert "Exports time out on big accounts" in sections["CONTEXT"]
    assert not any(filler in "".join(sections.values()) for filler in ("Great!", "Let me look"))
    agreement, correction = sections["DECISIONS"].splitlines()
    assert "because memory then stays flat" in agreement and '"ok, fine"' in agreement
    assert '"No, don\'t touch the CSV header."' in correction
    assert "1a2b3c4" in sections["STATE"] and "edits followed" in sections["STATE"]
    assert ["totals row stay?" in sections["THREADS"], "1 failed, 7 passed" in sections["THREADS"]] == [True, True]
    assert "Document" in sections["THREADS"] and "Stream" not in sections["THREADS"]
    assert sections["FILES"] == "header.py (edited after the last commit); export.py"
    assert "derived handoff" in worked.restore().text


def test_what_has_been_settled_is_no_longer_open(worked):
    talk(worked, ("user", "yes"), ("assistant", "Kept.", bash("pytest", "8 passed"), plan(Document="completed")))
    [still_running] = derived(worked)["THREADS"].splitlines()
    assert "no end seen: `npm start`" in still_running
    assert "`pytest` passed" in derived(worked)["STATE"]


def test_a_request_that_opens_with_ok_is_no_assent(memory):
    talk(memory, ("user", "Fix the logo"), ("assistant", "It is fixed."), ("user", "ok, now make the footer darker"))
    assert "DECISIONS" not in derived(memory)
    assert "No reply was seen" in derived(memory)["THREADS"]


def test_a_saved_handoff_replaces_the_derived_one_until_more_is_asked(worked):
    worked.save_handoff("## WORK\nStreaming is in.", family="s")
    assert derived(worked) == {}
    assert "Streaming is in." in worked.restore().text


def test_a_short_saved_note_does_not_hide_the_session(worked):
    worked.save_handoff("Stopped for lunch.", family="s")
    restore = worked.restore()
    assert "Stopped for lunch." in restore.text and "1 failed, 7 passed" in restore.text
    assert "Exports time out" in worked.show(next(each.mark for each in restore.sections if each.derived)).text


def test_a_segment_without_a_prompt_has_no_handoff(memory):
    talk(memory, ("system", "Started."), ("assistant", "Standing by for any instructions that may come."))
    assert derived(memory) == {}


def test_a_very_long_segment_keeps_its_first_request_and_its_end(memory):
    said = [("user", "Chart the reef"), ("user", "Never anchor on coral")]
    said += [("assistant", f"Sounding number {index} was taken and noted.") for index in range(900)]
    memory.record_turns({"session_id": "s", "role": role, "content": content} for role, content in said)
    text = memory.restore().text
    assert all(part in text for part in ("Chart the reef", "Never anchor on coral", "number 899", "902 turns"))


def test_after_a_compaction_a_tab_gets_its_own_state_back(worked):
    worked.record_turn("other", "user", "Restyle the login page")
    worked.record_turn("other", "assistant", "", tools=[edit("login.css")])
    worked.record_compaction("s")
    text = worked.restore(family="s", after="compaction").text
    for part in (
        'after="compaction 1',
        "Exports time out",
        "don't touch the CSV header",
        "pending: Document",
        "npm start",
    ):
        assert part in text
    assert "\nheader.py (edited after the last commit)" in text
    assert "Another session changed login.css" in text and "Restyle" not in text


def test_what_the_person_said_survives_a_compaction_in_any_wording(memory):
    prompts = ["Build the importer", "nein, bitte keine Tabs", "please keep the API", *(f"Step {n}" for n in range(5))]
    talk(memory, *(turn for prompt in prompts for turn in (("user", prompt), ("assistant", "Done."))))
    text = memory.restore(family="s", after="compaction").text
    assert [prompt for prompt in prompts if prompt not in text] == []


def test_a_session_resumed_after_a_clear_and_its_successor_keep_apart(memory):
    memory.record_turn("old", "user", "Fix the webhooks", session_key="tab")
    memory.split("tab")
    for session, prompt in (("new", "Write the readme"), ("old", "Retry on timeouts"), ("new", "Add badges")):
        memory.record_turn(session, "user", prompt, session_key="tab")
    old, new = (memory.restore(family=session, after="compaction").text for session in ("old", "new"))
    assert "Fix the webhooks" in old and "Retry on timeouts" in old and "readme" not in old and "badges" not in old
    assert "Write the readme" in new and "Add badges" in new and "webhooks" not in new and "timeouts" not in new


@pytest.mark.parametrize(
    ("command", "reply", "latest"),
    [
        ("/compact keep the schema", "Going on.", "Add totals."),
        ("! echo hello", "That printed hello.", "Add totals."),
        ("/next-years-setting on", None, "Add totals."),
        ("/review totals", "Two faults.", "/review totals"),
    ],
)
def test_housekeeping_is_never_the_latest_request(memory, tmp_path, command, reply, latest):
    session = ClaudeSession()
    session.chat("Build the ledger.", "It is built.", "Add totals.", "They are added.")
    name, _, rest = command.partition(" ")
    slash = f"<command-name>{name}</command-name><command-args>{rest}</command-args>"
    session.chat(*filter(None, (f"<bash-input>{rest}</bash-input>" if name == "!" else slash, reply)))
    memory.import_paths(session.save(tmp_path))
    task = memory.restore(after="compaction").text.partition("EARLIER")[0]
    assert re.findall('User: "(.*?)"', task)[-1] == latest
