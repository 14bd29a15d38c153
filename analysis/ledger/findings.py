"""A finding: one thing that a command line did, in words that claim no more than was seen."""

import re
from typing import NamedTuple

from continuity.analysis.ledger.outcomes import Outcomes
from continuity.analysis.ledger.shell import Step
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip

_COMMAND_TOKENS = 20
_QUOTE_TOKENS = 32


class Finding(NamedTuple):
    kind: str  # as in `kinds.Purpose`, or "command"
    failed: bool | None
    words: str
    folder: str
    tool: str  # with the folder and the target, it tells a later run of the same thing
    target: frozenset[str] = frozenset()  # what narrows it: files, test names, a tag, a pull request
    commit: str | None = None
    undoes: int = 0  # so many of the latest commits


def named(*steps: Step) -> str:
    """The commands in backticks, without their pipes, redirections and settings."""
    texts = (clip(one_line(" ".join(map(_shown, step.written))), _COMMAND_TOKENS).replace("`", "'") for step in steps)
    return ", ".join(f"`{text}`" for text in texts)


def quoted(text: str, before: str = ": ") -> str:
    return f'{before}"{clip(one_line(text), _QUOTE_TOKENS)}"' if text.strip() else ""


def unknown(outcomes: Outcomes, step: Step) -> str:
    """What to say after the name of a command whose outcome was not seen."""
    if not outcomes.ran(step):
        return "may not have run; outcome unknown"
    if outcomes.ending.stopped:
        return f"{outcomes.ending.stopped}; outcome unknown"
    return "was started; outcome unknown" if step.detached or outcomes.ending.failed is None else "ran; outcome unknown"


def _shown(word: str) -> str:
    return f"'{word}'" if not word or re.search(r"[\s|;&]", word) else word
