"""A finding: one thing that a command line did, in words that claim no more than was seen."""

import re
from typing import NamedTuple

from continuity.analysis.ledger.outcomes import Outcomes
from continuity.analysis.ledger.shell import Step
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import ELLIPSIS, clip

_COMMAND_TOKENS = 20
_QUOTE_TOKENS = 32
_MOST_NAMED = 3


class Finding(NamedTuple):
    kind: str  # as in `kinds.Purpose`, or "command"
    failed: bool | None
    words: str
    folder: str
    tool: str  # with the folder and the target, it tells a later run of the same thing
    target: frozenset[str] = frozenset()  # what narrows it: test names, a tag, a pull request
    commit: str | None = None
    undoes: int = 0  # so many of the latest commits
    paths: frozenset[str] = frozenset()  # the files and folders that a check covers
    branches: frozenset[str] = frozenset()  # those that git named for a commit or a push


def named(*steps: Step) -> str:
    """The commands in backticks, without their pipes and redirections."""
    return ", ".join(f"`{clip(_spelt(step), _COMMAND_TOKENS)}`" for step in steps)


def one_failed(steps: list[Step]) -> str:
    if len(steps) > _MOST_NAMED:
        return f"One of {len(steps)} commands from {named(steps[0])} to {named(steps[-1])} failed"
    return f"One of {named(*steps)} failed" if len(steps) > 1 else f"A command line with {named(*steps)} failed"


def quoted(text: str, before: str = ": ") -> str:
    return f'{before}"{clip(one_line(text), _QUOTE_TOKENS)}"' if text.strip() else ""


def unknown(outcomes: Outcomes, step: Step) -> str:
    """What to say after the name of a command whose outcome was not seen."""
    ending = outcomes.ending
    if step.detached or (ending.failed is None and not ending.stopped):
        return "has no result in the record; outcome unknown"
    return f"{(ending.stopped or 'ran') if outcomes.ran(step) else 'may not have run'}; outcome unknown"


def _spelt(step: Step) -> str:
    words = step.written
    if words[:2] == ["git", "-C"]:  # the folder is told apart
        words = ["git", *words[3:]]
    return one_line(" ".join(_shown(word.removeprefix(f"{step.folder or '.'}/")) for word in words)).replace("`", "'")


def _shown(word: str) -> str:
    if "\n" in word.strip():
        return ELLIPSIS
    if word.startswith("/") and word.count("/") > 3:
        return "/".join((ELLIPSIS, *word.split("/")[-2:]))
    return f"'{word}'" if not word or re.search(r"[\s|;&]", word) else word
