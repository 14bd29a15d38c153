"""Tells which files a shell command changed, where its words show that."""

import re
from typing import NamedTuple

from continuity.analysis.ledger.kinds import FORMATTERS, RUNNERS, git_command, only_checks, parts_of, tasks_of
from continuity.analysis.ledger.paths import is_literal, joined
from continuity.analysis.ledger.programs import operands
from continuity.analysis.ledger.shell import Step
from continuity.analysis.text.patterns import lazy_pattern


class Edit(NamedTuple):
    path: str  # a file, or the folder that the command ran in where the files are not known
    is_sure: bool


_WRITERS = ("cat", "echo", "printf", "jq", "sed", "awk")  # the output of any other is mostly a log
_MENDS = ("--fix", "--write", "--autocorrect", "--update-snapshots", "--updateSnapshot")
_NEED_A_FLAG = ("prettier", "gofmt", "gofumpt", "goimports", "biome format", "clang-format")
_MOVE_THE_TREE = ("apply", "am", "restore", "pull", "merge", "rebase", "cherry-pick", "revert", "checkout", "switch")
_IN_PLACE = lazy_pattern(r"-[Enprsz0]*i|--in-place")


def edits_by(step: Step) -> list[Edit]:
    """What it changed if it succeeded."""
    named = _files(step)
    edits = [Edit(joined(step.folder, name), is_literal(name) and "$" not in step.folder) for name in named]
    return [*edits, Edit(step.folder, False)] if _may_edit(step.words) else edits


def _files(step: Step) -> list[str]:
    program, arguments = step.program, step.words[1:]
    if program == "git":
        program, arguments = git_command(step.words)
        is_index_only = "--cached" in arguments or "-n" in arguments or "--dry-run" in arguments
        return operands(arguments) if program in ("mv", "rm") and not is_index_only else []
    if program in ("sed", "gsed", "perl") and any(map(_IN_PLACE.match, arguments)):
        scripted = [word for word in arguments if re.fullmatch(r"-\w*e|-f|--expression", word)]
        return list(filter(None, operands(arguments, scripted)))[0 if scripted else 1 :]
    if program in ("cp", "mv"):
        return [name for name in operands(arguments)[-1:] if re.search(r"\w\.\w+$", name)]
    if program == "tee" and not step.fed:  # after a pipe it keeps a log
        return operands(arguments)
    return step.writes if program in _WRITERS else []


def _may_edit(words: list[str]) -> bool:
    if not words:
        return False
    if words[0] == "git":
        name, arguments = git_command(words)
        if name == "stash":
            return arguments[:1] not in (["list"], ["show"], ["drop"])
        is_harmless = not {"-b", "-c", "--staged", "--check"}.isdisjoint(arguments)
        return (name in _MOVE_THE_TREE and not is_harmless) or "--hard" in arguments
    if tool := next((name for name in (" ".join(words[:2]), words[0]) if name in FORMATTERS), None):
        return not only_checks(words) and (tool not in _NEED_A_FLAG or bool({"-w", "--write", "-i"} & set(words)))
    if words[0] in RUNNERS:
        parts = {part for task in tasks_of(words) for part in parts_of(task)}
        if parts & {"fmt", "format", "fix", "generate"} and "check" not in parts:
            return True
    return words[0] == "patch" or any(word in _MENDS for word in words)
