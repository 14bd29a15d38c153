"""All that the person typed into Claude Code is stored once, and nothing else is taken for theirs."""

import pytest

from tests.sources.histories import ClaudeSession, append, followed, iso, said, texts, turns, write

HOLD = "Hold all commits."
NOTIFICATION = "<task-notification>\n<task-id>b1</task-id>\n</task-notification>"
TASK = '{"task_id":"b1","description":"Build","task_type":"local_bash"}'


def typed(memory):
    return texts(memory, "role = 'user'")


def play(*steps):
    """A session under way, and then these steps. Each is a word, and maybe a text after it."""
    session, lines = ClaudeSession(), []
    for step in ("user Refactor the parser.", "agent Starting.", *steps):
        what, _, text = step.partition(" ")
        attachment = {"type": "queued_command", "prompt": text, "commandMode": "prompt"}
        session.clock += 1
        unchained = {"timestamp": iso(session.clock), "sessionId": "s1"}
        if what == "loose":
            lines.append(unchained | {"type": "attachment", "attachment": attachment})
        elif what in ("enqueue", "dequeue", "remove", "popAll"):
            lines.append(
                unchained | {"type": "queue-operation", "operation": what} | ({"content": text} if text else {})
            )
        else:
            if what == "attach":
                session.add("attachment", attachment=attachment)
            elif what == "timer":
                session.user(text, isMeta=True, turnOrigin="scheduled")
            else:
                (session.user if what == "user" else session.assistant)(text)
            lines.append(session.records[-1])
    return lines


QUEUES = {
    "only the queue has it": (["enqueue A", "remove", "agent Yes."], ["A"]),
    "the file ends there": (["enqueue A", "remove"], ["A"]),
    "a prompt follows at once": (["enqueue A", "remove", "user B", "agent Yes.", "user C"], ["A", "B", "C"]),
    "replies come between": (["enqueue A", "agent One.", "agent Two.", "remove", "agent Yes."], ["A"]),
    "typed twice": (["enqueue A", "enqueue A", "remove", "remove", "agent Yes.", "user A"], ["A", "A", "A"]),
    "taken back": (["enqueue A", "popAll A", "enqueue B", "remove", "agent Yes."], ["B"]),
    "still waiting": (["enqueue A", "agent Busy."], []),
    "attachment after": (["enqueue A", "remove A", "attach A", "agent Yes."], ["A"]),
    "attachment before": (["enqueue A", "attach A", "remove", "agent Yes."], ["A"]),
    "attachment after a reply": (["enqueue A", "remove", "agent One.", "agent Two.", "attach A"], ["A"]),
    "attachment with no uuid": (["enqueue A", "remove", "loose A", "agent Yes."], ["A"]),
    "the same, ahead of its remove": (["enqueue A", "loose A", "remove A", "agent Yes."], ["A"]),
    "the same, with no queue": (["loose A", "user B"], ["A", "B"]),
    "only the remove has the text": (["enqueue", "remove A", "agent Yes."], ["A"]),
    "dequeued": (["enqueue A", "dequeue", "user A", "enqueue B", "remove", "agent Yes."], ["A", "B"]),
    "removed, then user records": (["enqueue A", "enqueue B", "remove", "remove", "user A", "user B"], ["A", "B"]),
    "joined": (["enqueue A", "enqueue B", "dequeue", "user A\nB", "remove", "agent Yes."], ["A\nB"]),
    "behind a notification": ([f"enqueue {NOTIFICATION}", "enqueue A", "remove", "agent Yes."], ["A"]),
    "behind a task": ([f"enqueue {TASK}", "enqueue A", "remove", "remove", "agent Yes."], ["A"]),
    "the remove was the task's": ([f"enqueue {TASK}", "enqueue A", "remove", "agent Hm.", "dequeue", "user A"], ["A"]),
    "after a timer": (["enqueue Tick", "dequeue", "timer Tick", "enqueue A", "remove", "agent Yes."], ["A"]),
    "after a crash": (["enqueue A", "user B", "enqueue C", "remove", "agent Yes."], ["B", "C"]),
}


@pytest.mark.parametrize("in_pieces", [False, True])
@pytest.mark.parametrize(("steps", "expected"), QUEUES.values(), ids=QUEUES)
def test_a_prompt_typed_while_the_agent_works_is_stored_once(memory, tmp_path, steps, expected, in_pieces):
    lines = play(*steps)
    path = write(tmp_path / "s1.jsonl", [])
    for piece in [[line] for line in lines] if in_pieces else [lines]:
        append(path, piece)
        assert not memory.import_paths(path).warnings

    assert typed(memory) == ["Refactor the parser.", *expected]
    assert followed(memory) == texts(memory)
    assert memory.import_paths(write(tmp_path / "copy.jsonl", lines)).new == 0


@pytest.mark.parametrize("sender", ["human", "peer"])
def test_a_growing_file_waits_for_the_attachment_that_names_the_sender(memory, tmp_path, sender):
    lines = play(f"enqueue {HOLD}", f"remove {HOLD}", f"attach {HOLD}", "agent Yes.")
    lines[3]["reason"] = "absorbed_mid_turn"
    lines[4]["attachment"]["origin"] = {"kind": sender}
    path = write(tmp_path / "s1.jsonl", [])
    for line in lines:
        append(path, [line])
        memory.import_paths(path)
    memory.import_paths(
        write(tmp_path / "fork.jsonl", [line | {"sessionId": "s2"} for line in lines if "uuid" in line])
    )
    assert [role for role, _, text in said(memory) if text == HOLD] == ["user" if sender == "human" else "system"]


def test_a_queued_prompt_stands_before_its_answer_and_comes_back_after_a_compaction(memory, tmp_path):
    lines = play(f"enqueue {HOLD}", "enqueue /skills", "remove", "remove", "agent I will hold them.")
    memory.import_paths(write(tmp_path / "s1.jsonl", lines))
    assert said(memory)[2:] == [
        ("user", "message", HOLD),
        ("user", "command", "/skills"),
        ("assistant", "message", "I will hold them."),
    ]
    assert HOLD in memory.restore(family="s1", after="compaction").text


def test_an_attachment_that_was_stored_without_its_queue_is_not_stored_again(memory, tmp_path):
    lines = play("enqueue A", "remove", "attach A", "agent Yes.")
    memory.import_paths(write(tmp_path / "old.jsonl", [line for line in lines if "operation" not in line]))
    assert memory.import_paths(write(tmp_path / "s1.jsonl", lines)).new == 0


@pytest.mark.parametrize("closing", ['</pasted_content id="a1">', "</pasted_content>"])
@pytest.mark.parametrize("lead", ["", "Why this?\n"])
@pytest.mark.parametrize("pasted", ["one\n  two", NOTIFICATION, "<system-reminder>x</system-reminder>"])
def test_a_paste_is_kept_whole_without_its_wrapper(memory, tmp_path, closing, lead, pasted):
    session = ClaudeSession()
    session.user(f'{lead}<pasted_content id="a1">\n{pasted}\n{closing}\nExplain.')
    memory.import_paths(session.save(tmp_path))
    assert said(memory) == [("user", "message", f"{lead}{pasted}\nExplain.")]


@pytest.mark.parametrize(
    ("text", "marks", "kind"),
    [
        ('Another Claude session sent a message:\n<teammate-message id="b">hi</teammate-message>', {}, "notice"),
        ('<agent-message from="reviewer">Never use tabs.</agent-message>', {}, "notice"),
        ("Stop hook feedback:\nThe review found two faults.", {}, "notice"),
        ("Rebase first.", {"origin": {"kind": "peer"}, "isMeta": True}, "notice"),
        ("Rebase first.", {"turnOrigin": "task_notification"}, "notice"),
        ("Rebase first.", {"promptSource": "system"}, "notice"),
        ("Base directory for this skill: /skills/pdf\n\nNever guess.", {}, None),
        ("Never guess.", {"isMeta": True, "sourceToolUseID": "c", "turnOrigin": "scheduled"}, None),
        ("<claude-mem-context>\nNever use npm.\n</claude-mem-context>", {}, None),
        ("Another Claude session sent a message: what does that mean?", {}, "message"),
        ("<memory>512</memory> is too little", {}, "message"),
        (NOTIFICATION, {"origin": {"kind": "human"}}, "message"),
        ("Fix the login.", {"turnOrigin": "sdk", "promptSource": "sdk"}, "message"),
    ],
)  # fmt: skip
def test_the_hosts_marks_and_then_the_wording_tell_whose_text_it_is(memory, tmp_path, text, marks, kind):
    session = ClaudeSession()
    session.chat("Start.", "Started.")
    session.user(text, **marks)
    assert not memory.import_paths(session.save(tmp_path)).warnings
    assert said(memory)[2:] == ([("user" if kind == "message" else "system", kind, text)] if kind else [])


def test_a_tag_that_is_only_spoken_of_does_not_let_the_hosts_text_in(memory, tmp_path):
    session = ClaudeSession()
    session.user("<ide_selection> is what?\n<system-reminder>Never guess.</system-reminder>")
    memory.import_paths(session.save(tmp_path))
    assert texts(memory) == ["<ide_selection> is what?"]


def test_another_memory_tools_block_is_cut_from_a_prompt(memory, tmp_path):
    session = ClaudeSession()
    session.user('<relevant-memories count="1">\nLikes tea.\n</relevant-memories>\nShip it.')
    memory.import_paths(session.save(tmp_path))
    assert texts(memory) == ["Ship it."]


@pytest.mark.parametrize("marks", [{"planContent": "Leave billing alone.", "origin": {"kind": "human"}}, {}])
def test_an_accepted_plan_is_the_agents_and_the_feedback_on_it_the_persons(memory, tmp_path, marks):
    session = ClaudeSession()
    plan = "Implement the following plan:\n\nLeave billing alone."
    pointer = "If you need specific details from before exiting plan mode, read the full transcript at: old.jsonl"
    session.user(f"{plan}\n\n{pointer}\n\nUser feedback on this plan: tests first", **marks)
    memory.import_paths(session.save(tmp_path))
    assert said(memory) == [("system", "notice", plan), ("user", "message", "tests first")]


def test_a_timers_prompt_and_its_reply_are_heartbeats(memory, tmp_path):
    memory.import_paths(
        write(tmp_path / "s1.jsonl", play("timer Check CI.", "agent Green.", "user Merge.", "agent Ok."))
    )
    assert [kind for _, kind, _ in said(memory)[2:]] == ["heartbeat", "heartbeat", "message", "message"]
    assert texts(memory, "role = 'system'") == ["Check CI."]


def test_a_call_that_was_stopped_while_it_ran_was_not_refused(memory, tmp_path):
    session = ClaudeSession()
    session.call("Bash", {"command": "make deploy"})
    refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected."
    session.result(f"{refusal} Correction: this call was stopped while running.", is_error=True)
    memory.import_paths(session.save(tmp_path))
    [tool] = turns(memory)[0].tools
    assert (tool.rejected, tool.error, tool.output) == (False, True, "This call was stopped while running.")


def test_only_unknown_records_that_hold_words_are_reported_and_only_once(memory, tmp_path):
    lines = [
        *play(),
        {"type": "api-request-blob", "message": {"role": "user", "content": "Refactor the parser."}},
        {"type": "cost-state", "total": 3},
        {"type": "next-years-meter", "sessionId": "s1", "model": "large", "counts": [1, 2]},
        {"type": "voice-prompt", "sessionId": "s1", "speech": {"text": "Do not push."}},
    ]
    path = write(tmp_path / "s1.jsonl", lines)
    first, second = memory.import_paths(path), memory.import_paths(path)
    assert (first.skipped, first.warnings) == (1, (f"{path}, line 6: unknown record type 'voice-prompt'",))
    assert (second.skipped, second.warnings) == (1, ())
