"""The edits and the git commands of some turns, in order, and the commit that each edit went into."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from continuity.analysis.ledger.edits import Edit
from continuity.analysis.ledger.findings import Finding
from continuity.analysis.ledger.kinds import git_command
from continuity.analysis.ledger.paths import is_within, joined
from continuity.analysis.ledger.programs import operands, option
from continuity.analysis.ledger.reading import read_command
from continuity.analysis.ledger.shell import parse
from continuity.analysis.text.patterns import lazy_pattern
from continuity.projections.derived.actions import action_fields
from continuity.projections.derived.places import Places
from continuity.projections.derived.runs import Run, Runs
from continuity.projections.tables.edit_notes import name_of
from continuity.projections.tables.turns import Turn

_VALUED = ("--message", "--file", "--author", "--date", "--fixup", "--squash", "--trailer", "--source", "-s", "-b")
_CREATED = lazy_pattern(r"File created successfully at: ([^\n\"]+)|\*\*\* (?:Add File|Move to): (.+?)(?:\\+n|\")")


class Commit(NamedTuple):
    turn: Turn
    hash: str | None  # None where git printed none
    words: str


@dataclass(eq=False)
class FileEdit:
    turn: Turn
    path: str  # absolute, where the session's directory is known
    commit: Commit | None = None
    discarded_in: Turn | None = None


def doings_in(turns: Sequence[Turn], places: Places, name: str) -> list[FileEdit | Run]:
    """Edits by tools, and by those commands that hold the file's name. The runs are those that may be git's."""
    started: list[FileEdit | Run] = []
    runs = Runs()
    for turn in turns:
        for action in action_fields(turn):
            folder = places.folder_of(turn)
            for step in action.get("folders", ()):
                folder = joined(folder, step)
            started += [FileEdit(turn, joined(folder, path)) for path in action.get("files") or ()]
            if action.get("command"):
                started += filter(None, [runs.see_command(turn, action, folder)])
            elif action.get("job"):
                runs.see_poll(turn, action)
    return [each for done in started for each in (_of_run(done, name) if isinstance(done, Run) else [done])]


def _of_run(run: Run, name: str) -> Iterator[FileEdit | Run]:
    if run.refused:
        return
    if name in run.command.lower():
        told = read_command(run.command, run.folder, run.ending)
        yield from (FileEdit(run.turn, each.path) for each in told if isinstance(each, Edit) and each.is_sure)
    if "git" in run.command:
        yield run


def follow_into_commits(doings: Sequence[FileEdit | Run], path: str, places: Places) -> None:
    """Note on each edit of that file what git was seen to do with it."""
    file = _InGit(path, places)
    for done in doings:
        if isinstance(done, Run):
            file.see_run(done)
        elif done.path == path:
            file.see_edit(done)


class _InGit:
    """One file's edits, on their way from the working tree through the index into a commit."""

    def __init__(self, path: str, places: Places) -> None:
        self._path, self._places = path, places
        self._unstaged: list[FileEdit] = []
        self._staged: list[FileEdit] = []
        self._history: list[list[FileEdit]] = []  # for each commit that was seen, the edits that it took
        self._is_untracked = False

    def see_edit(self, edit: FileEdit) -> None:
        self._unstaged.append(edit)
        created = (first or second for first, second in _CREATED.findall(edit.turn.tools_json or ""))
        self._is_untracked |= any(name_of(each.strip()) == name_of(self._path) for each in created)

    def see_run(self, run: Run) -> None:
        if not (self._unstaged or self._staged or self._history):
            return
        findings = [each for each in read_command(run.command, run.folder, run.ending) if isinstance(each, Finding)]
        commits = [each for each in findings if each.tool == "git commit"]
        resets = [each for each in findings if each.kind == "reset"]
        # After a failure, only a commit or its attempt shows that what stands before it has run.
        has_run = not run.ending.failed or bool(commits)
        for step in parse(run.command, run.folder).steps:
            if step.program != "git":
                continue
            name, arguments = git_command(step.words)
            folder = joined(step.folder, option(step.words[: len(step.words) - len(arguments)], "-C") or "")
            commit = commits.pop(0) if name == "commit" and commits else None
            if not self._is_in_tree_of(folder):
                continue
            if commit and commit.failed is False:
                self._commit(run, commit, arguments, folder)
            elif commit and commit.failed is None and self._takes(arguments, folder) is not None:
                self._unstaged, self._staged = [], []  # it may have taken them, so no later commit is sure to
            elif name == "reset" and resets and (reset := resets.pop(0)).failed is False:
                self._reset(run, reset.undoes or len(self._history), arguments)
            elif has_run and not step.optional:
                self._other(run, name, arguments, folder)

    def _other(self, run: Run, name: str, arguments: list[str], folder: str) -> None:
        paths, flags = operands(arguments, _VALUED), _flags(arguments)
        is_named = self._is_among(paths, folder)
        if name in ("add", "mv", "rm") and flags.isdisjoint({"-n", "--dry-run", "-p", "--patch", "-N"}):
            only_tracked = not flags.isdisjoint({"-u", "--update"})
            is_all = not paths and (only_tracked or not flags.isdisjoint({"-A", "--all"}))
            if (is_named or is_all) and not (only_tracked and self._is_untracked):
                self._staged, self._unstaged, self._is_untracked = self._staged + self._unstaged, [], False
        elif (name == "restore" and is_named and "--staged" in flags) or (name == "reset" and "--hard" not in flags):
            if is_named or set(paths) <= {"HEAD"}:
                self._staged, self._unstaged = [], self._staged + self._unstaged
        elif name == "reset" or (name in ("restore", "checkout") and is_named):
            self._discard(run, staged_too=name == "reset" or "HEAD" in paths)
        elif name == "stash" and arguments[:1] not in (["list"], ["show"], ["pop"], ["apply"], ["drop"]):
            is_taken_back = re.search(r"\bstash (?:pop|apply)", run.command)
            if not is_taken_back:  # where they go from there is not followed
                self._unstaged, self._staged = [], []

    def _takes(self, arguments: list[str], folder: str) -> list[FileEdit] | None:
        """The edits that a commit with these arguments would hold, if any."""
        valued = [*_VALUED, *(word for word in arguments if re.fullmatch(r"-[a-zA-Z]*[mFcC]", word))]
        flags = _flags([word for last, word in zip(["", *arguments], arguments, strict=False) if last not in valued])
        tracked = [] if self._is_untracked else self._unstaged
        if paths := operands(arguments, [each for each in valued if each != "-s"]):
            return (self._staged + tracked if self._is_among(paths, folder) else []) or None
        return self._staged + (tracked if not flags.isdisjoint({"-a", "--all"}) else []) or None

    def _commit(self, run: Run, finding: Finding, arguments: list[str], folder: str) -> None:
        taken = self._takes(arguments, folder) or []
        listed = re.findall(r"(?m)^ (?:create|delete) mode \d+ (.+)$", run.ending.output)
        if any(self._path.endswith(f"/{each}") and self._path == joined(self._top(folder), each) for each in listed):
            taken, self._is_untracked = self._staged + self._unstaged, False
        self._staged = [each for each in self._staged if each not in taken]
        self._unstaged = [each for each in self._unstaged if each not in taken]
        if finding.undoes and self._history:
            taken = self._history.pop() + taken
        for edit in taken:
            edit.commit = Commit(run.turn, finding.commit, finding.words)
        self._history.append(taken)

    def _reset(self, run: Run, undone: int, arguments: list[str]) -> None:
        """A reset to a named commit may go back past them all."""
        back = [edit for taken in self._history[-undone:] for edit in taken]
        del self._history[-undone:]
        if "--hard" in arguments:  # the commits may live on, in another branch or the remote's
            for edit in back:
                edit.commit = edit.commit and edit.commit._replace(words=f"{edit.commit.words}; a hard reset followed")
            self._discard(run, staged_too=True)
            return
        for edit in back:
            edit.commit = None
        if "--soft" in arguments:
            self._staged = back + self._staged
        else:
            self._staged, self._unstaged = [], back + self._staged + self._unstaged

    def _discard(self, run: Run, *, staged_too: bool) -> None:
        if self._is_untracked:
            return
        for edit in self._unstaged + (self._staged if staged_too else []):
            edit.discarded_in = run.turn
        self._unstaged, self._staged = [], [] if staged_too else self._staged

    def _top(self, folder: str) -> str:
        return self._places.tree_of(folder)

    def _is_in_tree_of(self, folder: str) -> bool:
        top = self._top(folder)
        return is_within(self._path, top) and self._places.tree_of(self._path) in (top, self._path)

    def _is_among(self, pathspecs: Sequence[str], folder: str) -> bool:
        def covers(pathspec: str) -> bool:
            whole = joined(self._top(folder), pathspec[2:]) if pathspec.startswith(":/") else joined(folder, pathspec)
            return is_within(self._path, whole) or fnmatchcase(self._path, whole)

        left_out = [re.sub(r"^:(?:[!^]|\(exclude\))", "", each) for each in pathspecs if re.match(r":[!^(]", each)]
        return any(map(covers, pathspecs)) and not any(map(covers, left_out))


def _flags(arguments: Sequence[str]) -> set[str]:
    """With `-am` as `-a` and `-m`."""
    short = (f"-{letter}" for word in arguments if re.fullmatch(r"-[a-zA-Z]+", word) for letter in word[1:])
    return {*short, *(word for word in arguments if word.startswith("--"))}
