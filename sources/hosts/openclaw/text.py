"""Tells a person's words from what OpenClaw wraps around them or writes in the user's name."""

import re
from typing import NamedTuple

from continuity.sources.parsing.json_lines import parsed_if_json
from continuity.sources.reader import fields_of, text_of

_LABEL = r"[^\n]{1,100}(?:\(untrusted[^\n)]{0,60}\):|⟦openclaw:ctx⟧)"
_METADATA = re.compile(rf"\s*({_LABEL})\n```json\n(.*?)\n```", re.DOTALL)
_WRAPPING = re.compile(
    r"\s*(?:\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,30}\]"
    r"|\[OpenClaw room event\]"
    r"|System(?: \(untrusted\))?: \[\d{4}-\d\d-\d\d [^\n]*"
    r"|<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
    rf"|{_LABEL}\n.*?\n\n)",
    re.DOTALL,
)
_NOTICES = ("[OpenClaw exec completion]", "[OpenClaw session event]", "OpenClaw runtime context", "[System Message]")
_INSTRUCTIONS = ("A new session was started via /new or /reset", "Pre-compaction memory flush")


class Inbound(NamedTuple):
    text: str
    speaker: str | None

    @property
    def is_notice(self) -> bool:
        return self.text.startswith(_NOTICES)

    @property
    def is_instruction(self) -> bool:
        """One of the host's standing prompts, which says nothing of the work."""
        return self.text.startswith(_INSTRUCTIONS)


def inbound_of(text: str) -> Inbound:
    start, speaker = 0, None
    while part := _METADATA.match(text, start) or _WRAPPING.match(text, start):
        start = part.end()
        if part.re is _METADATA and part[1].startswith(("Sender", "Conversation info")):
            speaker = speaker_of(parsed_if_json(part[2])) or speaker
    return Inbound(text[start:].strip(), speaker)


def speaker_of(metadata: object) -> str | None:
    fields = fields_of(metadata)
    fields = fields | fields_of(fields.get("sender"))
    names = (text_of(fields.get(name)) for name in ("name", "senderName", "label", "username", "sender"))
    return next((name[:100] for name in names if name), None)
