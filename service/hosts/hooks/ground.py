"""Tells how a repository has moved since some work was done in it. It reads git, and nothing of this is stored."""

import json
import os
import re
import subprocess
import time
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from continuity.commands.projects.git import repository_root

_MOST_COMMITS = 1000
_OWN_COMMITS = 200
_FILES_NAMED = 5
_LONGEST_NAME = 120
_HASH = re.compile(r"[0-9a-f]{7,64}")
# A partial clone would fetch what it lacks, through programs that its configuration names.
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}


class _Commit(NamedTuple):
    hash: str
    has_parents: bool
    authorship: str  # the author, the date and the subject, which a rebase keeps


class _Git:
    """Runs only plumbing that reads commits and trees, so no hook, filter, pager or diff driver is started."""

    def __init__(self, root: Path, seconds: float) -> None:
        self._root, self._give_up_at = root, time.monotonic() + seconds

    def run(self, *arguments: str, given: Iterable[str] = ()) -> subprocess.CompletedProcess[bytes]:
        # Inside a git hook, git's own variables name another repository.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        if (left := self._give_up_at - time.monotonic()) <= 0:
            raise subprocess.TimeoutExpired("git", 0)
        return subprocess.run(
            ["git", "-C", str(self._root), "-c", "core.fsmonitor=", *arguments],
            input="".join(f"{line}\n" for line in given).encode(),
            capture_output=True,
            timeout=left,
            env=inherited | _ENVIRONMENT,
        )

    def read(self, *arguments: str, given: Iterable[str] = ()) -> str:
        done = self.run(*arguments, given=given)
        done.check_returncode()
        return done.stdout.decode(errors="replace")

    def commits(self, *arguments: str) -> list[_Commit]:
        listed = self.read("rev-list", "--format=%H%x00%P%x00%ae %at %s", *arguments, "--")
        rows = (line.split("\0", 2) for line in listed.split("\n") if "\0" in line)
        return [_Commit(name, bool(parents), authorship) for name, parents, authorship in rows]

    def holds(self, commit: str) -> bool:
        return self.run("merge-base", "--is-ancestor", commit, "HEAD").returncode == 0

    def head_before(self, seconds: int) -> str | None:
        """From the reflog. Where that does not reach so far back, git warns and gives its oldest entry."""
        done = self.run("rev-parse", "--verify", f"HEAD@{{{seconds - 1} +0000}}")
        return done.stdout.decode().strip() if done.returncode == 0 and not done.stderr else None


def ground_moved(
    directory: str | Path | None, since_ms: int, own_commits: Sequence[str], files: Iterable[str], seconds: float
) -> str:
    """One sentence, or "" where nothing moved, there is no repository, or git takes longer than `seconds`.

    `own_commits` are the work's, oldest first. `files` are relative to the directory or to the repository's root.
    """
    root = repository_root(Path(directory)) if directory else None
    if not directory or root is None:
        return ""
    try:
        names = _from_root(list(files), root, Path(directory).resolve())
        return _what_moved(_Git(root, seconds), since_ms // 1000, own_commits, names)
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""


def _what_moved(git: _Git, since: int, own_commits: Sequence[str], files: list[str]) -> str:
    asked = [f"{name}^{{commit}}" for name in own_commits[-_OWN_COMMITS:] if _HASH.fullmatch(name)]
    answers = git.read("cat-file", "--batch-check=%(objectname)", given=asked).splitlines() if asked else []
    own = list(filter(_HASH.fullmatch, answers))  # the rest are of another repository, or were never fetched
    then = git.head_before(since)
    bases = [commit for commit in (*own[-1:], then) if commit]
    held = list(filter(git.holds, bases))

    # Without a base in this history, only their dates tell new commits from another branch's old ones.
    limits = [f"--max-count={_MOST_COMMITS}", *([] if held else [f"--max-age={since + 1}"])]
    listed = git.commits(*limits, "HEAD", *(f"^{commit}" for commit in bases))
    ours = git.commits("--no-walk=unsorted", *reversed(own)) if own else []
    left_behind = git.commits(limits[0], *bases, "^HEAD") if held != bases else []
    known = {commit.authorship for commit in (*ours, *left_behind)}
    news = [commit for commit in listed if commit.authorship not in known]

    clauses = []
    if news:
        is_cut = len(listed) == _MOST_COMMITS or (
            not all(commit.has_parents for commit in news)
            and "true" in git.read("rev-parse", "--is-shallow-repository")
        )
        count = f"{'at least ' * is_cut}{len(news)} commit{'s' * (len(news) > 1)}"
        clauses.append(f"{count} came since this work{_changed(git, news, files, is_cut=is_cut)}")
    if own and own[-1] not in held and not _was_rewritten(git, ours[0]):
        clauses.append(f"the work's last commit, {own[-1][:7]}, is not in the history that is checked out")
    sentence = "; ".join(clauses)
    return sentence and f"{sentence[0].upper()}{sentence[1:]}."


def _was_rewritten(git: _Git, commit: _Commit) -> bool:
    later = git.commits(f"--max-count={_MOST_COMMITS}", "HEAD", f"^{commit.hash}")
    return any(each.authorship == commit.authorship for each in later)


def _changed(git: _Git, news: list[_Commit], files: list[str], *, is_cut: bool) -> str:
    if not files:
        return ""
    # Without `--root`, the oldest commit of a shallow clone does not seem to add every file.
    options = ("--stdin", "-r", "-c", "-z", "--name-only", "--no-commit-id", "--no-renames", "--no-ext-diff")
    listed = git.read("diff-tree", *options, given=(commit.hash for commit in news))
    touched = set(unicodedata.normalize("NFC", listed).split("\0"))
    changed = [name for name in dict.fromkeys(reversed(files)) if name in touched]
    if not changed:
        is_whole = not is_cut and all(commit.has_parents for commit in news)
        return ", changing none of its files" if is_whole else ""
    more = f" and {len(changed) - _FILES_NAMED} more of its files" if len(changed) > _FILES_NAMED else ""
    return f", changing {', '.join(map(_as_text, changed[:_FILES_NAMED]))}{more}"


def _from_root(files: list[str], root: Path, directory: Path) -> list[str]:
    """They are taken to start from the folder, on the way from the root to the directory, that has most of them."""
    folders = [folder for folder in (*reversed(directory.parents), directory) if folder.is_relative_to(root)]
    start = max(folders, key=lambda folder: sum(os.path.lexists(folder / name) for name in files))
    paths = (Path(os.path.normpath(start / name)) for name in files)
    return [
        unicodedata.normalize("NFC", path.relative_to(root).as_posix()) for path in paths if path.is_relative_to(root)
    ]


def _as_text(name: str) -> str:
    """An odd name is quoted and escaped, so that it can end neither the sentence nor a tag around it."""
    name = name if len(name) <= _LONGEST_NAME else f"…{name[-_LONGEST_NAME:]}"
    if re.fullmatch(r"[\w./@+()\[\]…-]+", name):
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable()).replace("<", "\\u003c")
