"""Tells a person's words from what Codex writes in the user's name."""

import re
from contextlib import suppress
from html import unescape
from itertools import filterfalse

import orjson

from continuity.analysis.actions.results import element
from continuity.analysis.text.patterns import lazy_pattern
from continuity.sources.parsing.blocks import MEMORY_TOOL_TAGS, block_text, blocks_of, content_text, message_blocks
from continuity.sources.parsing.json_lines import Record, parsed_if_json
from continuity.sources.parsing.turn_builder import Saying
from continuity.sources.reader import fields_of, text_of

# For blocks that Codex has not labelled. A wrapper encloses all of its block; a person may only begin with its tag.
_INJECTED = lazy_pattern(
    r"# AGENTS\.md instructions|# AGENTS\.md\s*$|# AGENTS\.md\n"
    r"|<(?:environment_context|user_instructions|turn_aborted|skill|INSTRUCTIONS|permissions instructions"
    r"|hook_prompt|goal_context|recommended_plugins|codex_internal_context)[\s>](?s:.*)</[\w ]+>\Z"
    r"|Another language model started to solve this problem|Warning: apply_patch was requested via"
    r"|Warning: The maximum number of unified exec processes|Warning: Your account was flagged for"
)
# These can bear the same label as what the person typed.
_FRAMING = lazy_pattern(r"</?image\b[^>]*>$|<user_action>(?s:.*)</user_action>")
_MEMORIES = lazy_pattern(rf"\A<({MEMORY_TOOL_TAGS})(?: [^<>\n]{{0,200}})?>.*?</\1>\s*", re.DOTALL)
_APP_STATE = lazy_pattern(r'\A<([\w-]+) source="ambient-ui-state">.*?</\1>\s*', re.DOTALL)
_APP_CONTEXT = (
    "# Context from",
    "# Files mentioned by the user",
    "# In app browser",
    "# Selected text",
    "## My request",
)
_REQUEST = lazy_pattern(r"## My request(?: for Codex)?:")
_INIT = "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\n"
_NOTICES = ("<subagent_notification>", "PLEASE IMPLEMENT THIS PLAN:\n")

_SHELL = "<user_shell_command>"
_GOAL = '<codex_internal_context source="user_goal">'
_OBJECTIVE = lazy_pattern(r"^User set the goal: (.*)", re.MULTILINE)
_OMITTED = "User set the goal: [objective omitted"
_REMINDER = '<codex_internal_context source="goal">'
_CIPHERTEXT = lazy_pattern(r"gAAAA\S*|[\w+/=-]{64,}")
_REPLY = "send_user_message_question_reply"

Answer = tuple[str | None, str]  # a question, and what the person answered


def prompt_of(message: Record) -> Saying | None:
    blocks = message_blocks(message.get("content"))
    texts = [
        _kept(block_text(block).strip(), label)
        for block, label in zip(blocks, _labels(message, len(blocks)), strict=True)
    ]
    text = _without_app_context("\n\n".join(filter(None, texts)))
    if text.startswith(_SHELL) and (command := element(text, "command")):
        return Saying("user", f"! {command}", "command")
    if text.startswith(_INIT):
        return Saying("user", "/init", "command")
    if text.startswith(_NOTICES):
        return Saying("system", text, "notice")
    return Saying("user", text, "message") if text else None


def omits_goal(message: Record) -> bool:
    """Codex leaves a long `/goal` out of the message that records it."""
    return content_text(message.get("content")).startswith(f"{_GOAL}\n{_OMITTED}")


def goal_in_reminder(message: Record) -> str:
    text = content_text(message.get("content"))
    return (
        unescape(element(text, "objective") or element(text, "untrusted_objective"))
        if text.startswith(_REMINDER)
        else ""
    )


def agent_text(message: Record) -> str:
    """What one agent sent another. Some providers encrypt it, and then only a header is left, which says nothing."""
    blocks = blocks_of(message.get("content") or [])
    payloads = [str(block["encrypted_content"]) for block in blocks if "encrypted_content" in block]
    return "\n".join(filterfalse(_CIPHERTEXT.fullmatch, payloads)) if payloads else content_text(blocks)


def answers_in_prompt(text: str) -> list[Answer]:
    """The answers to `request_user_input_async`, which come as a message. Words after them count as one more."""
    if not text.startswith(f"<{_REPLY}>"):
        return []
    inner, _, rest = text.removeprefix(f"<{_REPLY}>").rpartition(f"</{_REPLY}>")
    parsed = parsed_if_json(inner.strip())
    replies = map(fields_of, parsed if isinstance(parsed, list) else [parsed])
    answers = [(text_of(each.get("question")), words) for each in replies if (words := _words(each.get("answer")))]
    return [*answers, (None, rest)] if answers and rest.strip() else answers


def answers_in_result(arguments: object, output: str) -> list[Answer]:
    """The answers to `request_user_input`, which come as the call's result."""
    asked = fields_of(arguments).get("questions")
    questions = {str(each.get("id")): each for each in map(fields_of, asked if isinstance(asked, list) else ())}
    given = fields_of(fields_of(parsed_if_json(output)).get("answers"))
    return [
        (text_of(questions.get(key, {}).get("question")), _words(fields_of(answer).get("answers")))
        for key, answer in given.items()
    ]


def _words(answer: object) -> str:
    parts = answer if isinstance(answer, list) else [answer]
    return "\n".join(part.removeprefix("user_note: ") for part in parts if isinstance(part, str))


def _labels(message: Record, count: int) -> list[str | None]:
    """Newer versions say of each block where it comes from, such as `user.text`."""
    labels = fields_of(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    if not isinstance(labels, list) or len(labels) != count:
        return [None] * count
    return [None if label == "unknown" else text_of(label) for label in labels]


def _kept(text: str, label: str | None) -> str:
    if text.startswith(_GOAL) and label != "user.text":
        return _objective(text)
    if text.startswith((_SHELL, f"<{_REPLY}>", "<heartbeat>", *_NOTICES)):
        return text
    is_injected = not label.startswith("user.") if label else _INJECTED.match(text)
    return "" if is_injected or _FRAMING.match(text) else _MEMORIES.sub("", text)


def _objective(goal: str) -> str:
    """What followed `/goal`. The same wrapper also reports that a goal was paused or cleared."""
    inner = goal.removeprefix(_GOAL).removesuffix("</codex_internal_context>").strip()
    if inner.startswith(_OMITTED):
        return ""
    if objective := _OBJECTIVE.search(inner):
        with suppress(ValueError):
            return str(orjson.loads(objective[1]))
        return objective[1]
    return "" if inner.startswith(("User set", "User cleared")) else inner


def _without_app_context(text: str) -> str:
    text = _APP_STATE.sub("", text)
    return _REQUEST.split(text, 1)[-1].strip() if text.startswith(_APP_CONTEXT) else text
