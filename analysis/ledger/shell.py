"""Splits a command line into its commands, and works out what each one's running and the line's status depend on."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from continuity.analysis.ledger.paths import joined
from continuity.analysis.ledger.programs import unwrapped
from continuity.analysis.text.patterns import lazy_pattern

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&"}
_RUNS_ON = ("list", "pipeline", "redirected_statement", "heredoc_redirect")
_SEQUENCES = ("program", "subshell", "compound_statement")
_CONTROL = ("if_statement", "for_statement", "c_style_for_statement", "while_statement", "case_statement",
            "negated_command", "do_group", "elif_clause", "else_clause", "case_item")  # fmt: skip
_ASSIGNMENTS = ("variable_assignment", "variable_assignments", "declaration_command", "unset_command")
_TEXT = ("heredoc_body", "heredoc_content", "string", "string_content", "raw_string", "ansi_c_string")
_CUT = re.compile(rb"\[[^\]\n]{0,30}\bcut\b[^\]\n]{0,30}\]")
_QUOTING = lazy_pattern(r"""["'\\]""")
_HEREDOC_AS_WORD = lazy_pattern(r"\"\$\(cat <<-?\s*['\"]?(\w+)['\"]?\n(.*)\n\s*\1\s*\)\"", re.DOTALL)
_DEEPEST = 40


@dataclass(eq=False)
class Step:
    """One simple command."""

    words: list[str]  # without quotes, and without a wrapper such as `timeout 60` or `npx`
    written: list[str]  # the same with the wrappers
    writes: list[str] = field(default_factory=list)  # where its standard output is sent
    folder: str = ""
    needs: frozenset["Step"] = frozenset()  # it runs only if these succeed
    optional: bool = False  # it may be skipped even then: it stands after `||` or an `exit`, or in a branch or loop
    detached: bool = False
    fed: bool = False  # it reads a pipe
    filters: list["Step"] = field(default_factory=list)  # the rest of its pipeline
    next: "Step | None" = None  # what runs straight after it, and sees its status as `$?`

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ""


class Status(NamedTuple):
    """Whose exit status that of a part of the line is."""

    proves: frozenset[Step] = frozenset()  # 0 means that all of these succeeded
    blames: frozenset[Step] = frozenset()  # any other comes from one of these


class CommandLine(NamedTuple):
    steps: list[Step]
    status: Status


class _Group(NamedTuple):
    kind: str
    items: "list[_Item]"


_Item = Step | _Group | str


@dataclass
class _Shell:
    folder: str
    steps: list[Step]
    errexit: bool = False
    pipefail: bool = False
    may_have_left: bool = False


def parse(command: str, folder: str) -> CommandLine:
    """Where the line is malformed, or was cut outside a text, only its start is read and its status is no one's."""
    source = command.encode(errors="replace")
    root = _parser().parse(source).root_node
    end = min(_flaws(root, source), default=None)
    shell = _Shell(folder, [])
    items = [item for child in root.children for item in _statement(child, end, 0)]
    status = _sequence(items, shell, frozenset(), optional=False)
    return CommandLine(shell.steps, status if end is None else Status())


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _flaws(root: "Node", source: bytes) -> Iterator[int]:
    for cut in _CUT.finditer(source):
        around = root.descendant_for_byte_range(cut.start(), cut.end())
        if around is None or around.type not in _TEXT:
            yield cut.start()
    if root.has_error:
        node = root
        while not node.is_error and (flawed := next((child for child in node.children if child.has_error), None)):
            node = flawed
        yield node.start_byte


def _statement(node: "Node", end: int | None, depth: int) -> list[_Item]:
    """Flat, since the grammar binds a redirection or a pipe after `&&` otherwise than a shell does."""
    items: list[_Item] = []
    waiting = [node]
    while waiting and depth < _DEEPEST:
        node = waiting.pop()
        if end is not None and node.start_byte >= end:
            break
        if (kind := node.type) in _RUNS_ON:
            waiting += reversed(node.children)
        elif kind in _OPERATORS:
            items.append(_OPERATORS[kind])
        elif kind == "command" and (end is None or node.end_byte <= end):
            items.append(_command(node, depth))
        elif kind == "file_redirect" and items:
            _redirect(node, items[-1])
        elif kind in _SEQUENCES or kind in _CONTROL:
            items.append(_Group(kind, [item for each in node.children for item in _statement(each, end, depth + 1)]))
        elif kind == "test_command" or kind in _ASSIGNMENTS:
            words = ["test"] if kind == "test_command" or "$(" in _text(node) else ["true"]
            items.append(Step(words, _text(node).split()))
    return items if items in ([], ["&"]) else [";", *items]


def _command(node: "Node", depth: int) -> _Item:
    children = node.named_children
    written = [_word(each) for each in children if not each.type.endswith(("_redirect", "_assignment"))]
    words = unwrapped(written)
    if len(words) > 2 and words[0] in ("bash", "sh", "zsh") and words[1] in ("-c", "-lc"):
        inner = _parser().parse(words[2].encode(errors="replace")).root_node
        if not inner.has_error:
            return _Group("subshell", [item for each in inner.children for item in _statement(each, None, depth + 1)])
    return Step(words, written)


def _redirect(node: "Node", item: _Item) -> None:
    operator = "".join(_text(child) for child in node.children if child.type == "file_descriptor" or not child.is_named)
    targets = [_word(each) for each in node.children_by_field_name("destination")]
    if isinstance(item, Step):
        item.words, item.written = item.words + targets[1:], item.written + targets[1:]
        if operator.lstrip("1&") in (">", ">>", ">|"):
            item.writes += targets[:1]
    elif isinstance(item, _Group):
        for each in item.items:
            _redirect(node, each)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _word(node: "Node") -> str:
    text = _text(node)
    if not _QUOTING.search(text):
        return text
    if node.type in ("string", "raw_string") and not _QUOTING.search(text[1:-1]) and "<<" not in text:
        return text[1:-1]
    if heredoc := _HEREDOC_AS_WORD.fullmatch(text):
        return heredoc[2]
    if node.type == "ansi_c_string":
        return text[2:-1].replace("\\n", "\n")
    try:
        return (
            " ".join(shlex.split(text)) if len(text) < 300 and not re.match(r"[\w.:]+\\\w", text) else text.strip("\"'")
        )
    except ValueError:
        return text


def _split(items: list[_Item], *operators: str) -> Iterator[tuple[str, list[_Item]]]:
    """Each part that is not empty, with the operator before it."""
    before, start = "", 0
    for place, item in enumerate([*items, operators[0]]):
        if isinstance(item, str) and item in operators:
            if place > start:
                yield before, items[start:place]
            before, start = item, place + 1


def _sequence(items: list[_Item], shell: _Shell, needs: frozenset[Step], *, optional: bool) -> Status:
    status = so_far = Status()
    for _, part in _split(items, ";"):
        first = len(shell.steps)
        last = _chain([item for item in part if item != "&"], shell, needs | so_far.proves, optional=optional)
        steps = shell.steps[first:]
        if len(status.proves) == 1 and status.proves == status.blames and steps:
            next(iter(status.proves)).next = steps[0]
        status = last
        if "&" in part:
            status = Status()
            for step in steps:
                step.detached = True
        elif shell.errexit and not optional:  # which lets a command before `&&` or `||` fail
            is_plain = "&&" not in part and "||" not in part
            so_far = Status(so_far.proves | (last.proves if is_plain else frozenset()), so_far.blames | last.blames)
    return Status() if shell.may_have_left else Status(so_far.proves | status.proves, so_far.blames | status.blames)


def _chain(items: list[_Item], shell: _Shell, needs: frozenset[Step], *, optional: bool) -> Status:
    status = Status()
    for operator, part in _split(items, "&&", "||"):
        if operator == "||":
            status = Status(blames=_pipeline(part, shell, needs, optional=True).blames)
        else:
            last = _pipeline(
                part, shell, needs | status.proves, optional=optional or bool(operator and not status.proves)
            )
            status = Status(status.proves | last.proves, status.blames | last.blames)
    return status


def _pipeline(items: list[_Item], shell: _Shell, needs: frozenset[Step], *, optional: bool) -> Status:
    status, first = Status(), len(shell.steps)
    for operator, (item, *_) in _split(items, "|"):
        start = len(shell.steps)
        last = _element(item, shell, needs, optional=optional or shell.may_have_left)
        if operator:
            for step in shell.steps[start:]:
                step.fed = True
            for step in shell.steps[first:start]:
                step.filters += shell.steps[start:]
        status = Status(status.proves | last.proves, status.blames | last.blames) if shell.pipefail else last
    return status


def _element(item: _Item, shell: _Shell, needs: frozenset[Step], *, optional: bool) -> Status:
    if isinstance(item, Step):
        item.folder, item.needs, item.optional = shell.folder, needs, optional
        shell.steps.append(item)
        _change_shell(item, shell)
        return Status(frozenset([item]), frozenset([item]))
    if isinstance(item, str):
        return Status()
    if item.kind == "subshell":
        own = _Shell(shell.folder, shell.steps, shell.errexit, shell.pipefail)
        return _sequence(item.items, own, needs, optional=optional)
    if item.kind in _SEQUENCES:
        return _sequence(item.items, shell, needs, optional=optional)
    _sequence(item.items, shell, needs, optional=True)
    unknown = Step(["test"], ["test"])  # stands for the branch or loop, whose status is no one command's
    return Status(frozenset([unknown]), frozenset([unknown]))


def _change_shell(step: Step, shell: _Shell) -> None:
    if step.program in ("cd", "pushd", "popd"):
        target = next((word for word in step.words[1:] if not word.startswith("-")), "$OLDPWD")
        shell.folder = joined(shell.folder, target)
    elif step.program in ("exit", "return"):
        shell.may_have_left = True
    elif step.program == "set":
        for before, word in zip(step.words, step.words[1:], strict=False):
            if word == "pipefail":
                shell.pipefail = before.startswith("-")
            elif word == "errexit" or (word[:1] in "-+" and "e" in word):
                shell.errexit = (before if word == "errexit" else word).startswith("-")
