"""What the person typed and what a tool gave, without what Gemini CLI puts around them."""

import re
from typing import Any

from continuity.analysis.actions.calls import actions_of
from continuity.analysis.actions.results import with_exit_status
from continuity.analysis.text.patterns import lazy_pattern
from continuity.sources.parsing.json_lines import Record, parsed_if_json
from continuity.sources.parsing.turn_builder import Saying
from continuity.sources.reader import fields_of, text_of

_SHELL = "run_shell_command"
_HOOK_TEXT = lazy_pattern(r"<hook_context>[^<]*</hook_context>")  # the host escapes each < within
_LOADED = lazy_pattern(r"^<loaded_context>.*?</loaded_context>\s*", re.DOTALL)  # before a subagent's task
_FILES_FOLLOW = "\n--- Content from referenced files ---"
_OWN_COMMAND = lazy_pattern(r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the", re.DOTALL)
_CONTEXT = (
    "<session_context>",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context",
)
_NUDGES = ("Please continue.", "System: Please continue.")
_REFUSED = lazy_pattern(
    r"\[Operation Cancelled\] Reason: User (?:denied|did not allow)|Tool execution (?:for .{0,200})?denied"
)
_ENDING = lazy_pattern(
    r"(?:\nExit Code: (?:(-?\d{1,10})|\(none\)))?(?:\nSignal: (?:\(none\)|(\w+)))?(?:\nBackground PIDs: .*)?"
    r"\nProcess Group PGID: \S+\s*$"
)
_ENDING_CHARACTERS = 1_000
_CUT_SHORT = ("Command was automatically cancelled", "Command was cancelled by user")
_IN_BACKGROUND = ("Command moved to background", "Command is running in background")


def words_in(content: object) -> str:
    """Content is a text, a part or a list of parts. Thoughts, calls and results have no words."""
    parts = [{"text": part} if isinstance(part, str) else fields_of(part) for part in _listed(content)]
    texts = (part["text"] for part in parts if isinstance(part.get("text"), str) and not part.get("thought"))
    return _HOOK_TEXT.sub("", "".join(texts)).strip()


def saying_of(message: Record) -> Saying | None:
    if any("functionResponse" in fields_of(part) for part in _listed(message.get("content"))):
        return None
    sent = _LOADED.sub("", words_in(message.get("content"))).partition(_FILES_FOLLOW)[0]
    typed = words_in(message.get("displayContent")) or sent
    if typed == sent and sent.startswith(_CONTEXT):
        return None
    if command := _OWN_COMMAND.match(typed):
        return Saying("user", f"! {command[1]}", "command")
    if typed in _NUDGES and not message.get("displayContent"):
        return Saying("system", typed, "notice")
    return Saying("user", typed, "command" if typed != sent and typed.startswith("/") else "message")


def outcome_of(call: Record) -> dict[str, Any]:
    """As arguments for `TurnBuilder.result`. A command that fails still has the status `success`."""
    responses = [
        fields_of(fields_of(part).get("functionResponse")).get("response") for part in _listed(call.get("result"))
    ]
    response = next(filter(None, map(fields_of, responses)), {})
    text = text_of(response.get("error")) or text_of(response.get("output")) or words_in(call.get("result"))
    text = (
        _HOOK_TEXT.sub("", text)
        .strip()
        .removeprefix("<untrusted_context>")
        .removesuffix("</untrusted_context>")
        .strip()
    )
    if call["status"] != "success":
        return {"output": text, "rejected": True} if _REFUSED.match(text) else {"output": text, "error": True}
    if call["name"] != _SHELL or text.startswith((*_CUT_SHORT, *_IN_BACKGROUND)):
        return {"output": text, "error": call["name"] == _SHELL and text.startswith(_CUT_SHORT)}
    if not (ending := _ENDING.search(text, max(len(text) - _ENDING_CHARACTERS, 0))):
        return {"output": text, "actions": actions_of(_SHELL, call.get("args"), None)}  # the outcome is unknown
    status = int(ending[1]) if ending[1] else -1 if ending[2] else 0
    return {"output": with_exit_status(status, text[: ending.start()].removeprefix("Output: ")), "error": status != 0}


def answers_in(call: Record, output: str) -> list[tuple[str | None, str]]:
    """Each question that the agent put to the person, with its answer."""
    if call["name"] != "ask_user":
        return []
    answers = fields_of(fields_of(parsed_if_json(output)).get("answers"))
    questions = enumerate(_listed(fields_of(call.get("args")).get("questions")))
    pairs = (
        (text_of(fields_of(each).get("question")), text_of(answers.get(str(number)))) for number, each in questions
    )
    return [(question, answer) for question, answer in pairs if answer]


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
