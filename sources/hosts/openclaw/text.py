"""Tells a person's words from what OpenClaw wraps around them or writes in the user's name."""

import re
from typing import NamedTuple

from continuity.analysis.text.patterns import lazy_pattern
from continuity.sources.parsing.json_lines import parsed_if_json
from continuity.sources.reader import fields_of, text_of

SILENCE = "NO_REPLY"  # the whole of a reply that is not to be delivered

_LABEL = r"[^\n]{1,100}(?:\(untrusted[^\n)]{0,60}\):|⟦openclaw:ctx⟧)"
_METADATA = lazy_pattern(rf"\s*({_LABEL})\n```json\n(.*?)\n```", re.DOTALL)
_EVENT = r"System(?: \(untrusted\))?: "
_WRAPPING = lazy_pattern(
    r"\s*(?:\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,30}\]"
    r"|\[OpenClaw room event\]"
    # Only metadata shows where an event of several paragraphs ends and the person's words begin.
    rf"|{_EVENT}\[\d{{4}}-\d\d-\d\d (?:.{{0,4000}}?\n(?={_LABEL}\n```json\n)|[^\n]*(?:\n{_EVENT}[^\n]*)*)"
    r"|<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
    r"|Use the following explicitly referenced skills for this request\.[^\n]*\n(?:- [^\n]*\n)*\nUser request:"
    r"|\[System: [^\n]*\]\n\n"
    rf"|{_LABEL}\n.*?\n\n)",
    re.DOTALL,
)
_LAST_NOTE = lazy_pattern(r"\[System: [^\n]*\]")
_SKILL = lazy_pattern(r'Use the "([^"\n]{1,100})" skill for this request\.(?:\s+User input:\s|$)')
_QUEUE = "[Queued messages while agent was busy]"
_QUEUED = lazy_pattern(r"\n\n---\nQueued #\d+(?: \(from ([^\n]{1,100})\))?(?:\n|$)")
_NOTICES = (
    "[OpenClaw exec completion]",
    "[OpenClaw session event]",
    "OpenClaw runtime context",
    "[System Message]",
    "[System: ",
    "[Inter-session message]",
    "[Subagent Context]",
    "[Queue overflow]",
)
_INSTRUCTIONS = (
    "A new session was started via /new or /reset",
    "Pre-compaction memory flush",
    "Continue the OpenClaw runtime event.",
)
_TASK = "[Subagent Context] You are running as a subagent"


class Inbound(NamedTuple):
    text: str
    speaker: str | None

    @property
    def is_notice(self) -> bool:
        return self.text.startswith(_NOTICES)

    @property
    def is_task(self) -> bool:
        """What a subagent is to do."""
        return self.text.startswith(_TASK)

    @property
    def is_instruction(self) -> bool:
        """One of the host's standing prompts, which says nothing of the work."""
        return self.text.startswith(_INSTRUCTIONS)


def messages_in(text: str) -> list[Inbound]:
    """One, or each of those that came while the agent was busy."""
    whole = inbound_of(text)
    if not whole.text.startswith(_QUEUE):
        return [whole]
    _, *parts = _QUEUED.split(whole.text)
    return [inbound_of(each, name) for name, each in zip(parts[::2], parts[1::2], strict=True)] or [whole]


def inbound_of(text: str, speaker: str | None = None) -> Inbound:
    start = 0
    while part := _METADATA.match(text, start) or _WRAPPING.match(text, start):
        start = part.end()
        if part.re.pattern == _METADATA.pattern and part[1].startswith(("Sender", "Conversation info")):
            speaker = speaker_of(parsed_if_json(part[2])) or speaker
    words = text[start:].strip()
    if skill := _SKILL.match(words):
        words = f"/skill {skill[1]} {words[skill.end() :]}".strip()
    before, _, last = words.rpartition("\n\n")
    return Inbound(before if before and _LAST_NOTE.fullmatch(last) else words, speaker)


def speaker_of(metadata: object) -> str | None:
    fields = fields_of(metadata)
    fields = fields | fields_of(fields.get("sender"))
    known = ("name", "senderName", "label", "username", "senderUsername", "sender", "senderId")
    names = (text_of(fields.get(name)) for name in known)
    return next((name[:100] for name in names if name), None)
