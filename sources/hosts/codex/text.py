"""Tells a person's words from what Codex writes in the user's name, and reads the ways it reports a tool's result."""

import re

from continuity.sources.parsing.blocks import content_text
from continuity.sources.parsing.json_lines import parsed_if_json
from continuity.sources.parsing.turn_builder import Saying
from continuity.sources.reader import fields_of

_INJECTED = re.compile(
    r"# AGENTS\.md instructions|# AGENTS\.md\s*$|# AGENTS\.md\n|</?image\b[^>]*>$"
    r"|<(?:environment_context|user_instructions|turn_aborted|skill|user_action|INSTRUCTIONS|permissions instructions"
    r"|hook_prompt|goal_context|recommended_plugins|codex_internal_context)[\s>]"
    r"|Another language model started to solve this problem|Warning: apply_patch was requested via"
)
_REQUEST = "## My request for Codex:"
_EXIT_CODE = re.compile(
    r"(?:^Exit code:|^Process exited with code|^failed in sandbox.*?exit code:) (-?\d+)", re.MULTILINE
)
_FAILURES = ("failed in sandbox", "apply_patch verification failed", "execution error", "failed to parse", "error:")
_REFUSALS = ("exec command rejected by user", "patch rejected by user", "rejected by user")
_HEADER = 300


def prompt_of(texts: list[str]) -> Saying | None:
    text = "\n\n".join(text for text in map(str.strip, texts) if text and not _INJECTED.match(text))
    if text.startswith(("# Context from", "# Files mentioned by the user")) and _REQUEST in text:
        text = text.partition(_REQUEST)[2]
    if text.startswith("<user_shell_command>"):
        return Saying("user", "! " + text.partition("<command>")[2].partition("</command>")[0].strip(), "command")
    if text.startswith("<subagent_notification>"):
        return Saying("system", text, "notice")
    return Saying("user", text, "message") if text else None


def outcome_of(output: object) -> tuple[str, bool, bool]:
    """A result's text, whether the call failed, and whether the person refused it."""
    wrapped = fields_of(parsed_if_json(output))
    if isinstance(wrapped.get("output"), str) and "metadata" in wrapped:
        return wrapped["output"], bool(fields_of(wrapped["metadata"]).get("exit_code")), False
    if isinstance(output, dict):
        return content_text(output.get("content")), output.get("success") is False, False
    text = content_text(output)
    code = _EXIT_CODE.search(text[:_HEADER].partition("\nOutput:")[0])
    return text, int(code[1]) != 0 if code else text.startswith(_FAILURES), text.startswith(_REFUSALS)
