"""Which project a directory belongs to, and the alias that joins a project's old key to its new one."""

import os
import re
import subprocess
from collections.abc import Generator
from pathlib import Path
from typing import Any

from pydantic import model_validator

from continuity.analysis.cleaning import clean
from continuity.commands.command import Input
from continuity.commands.fields import Key
from continuity.commands.state import ProjectHead, State
from continuity.events.envelope import Draft
from continuity.events.types import ProjectAliased

DEFAULT_PROJECT = "default"
BY_COMMIT = "commit:"

_REMOTE = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*://)?(?:.*@)?(?P<host>[^/:]{2,})(?(scheme)(?::\d+)?/|:)(?P<path>[^?#]+).*"
)


class Project(Input):
    key: Key
    formers: tuple[Key, ...] = ()  # what it was called before it had a remote or a commit

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"key": value} if isinstance(value, str | int) else value


def enter_project(state: State, project: Project, at: int) -> Generator[Draft, None, str]:
    """The key to record under, after joining to it any former key that the log knows."""
    key = state.project_key(project.key)
    for former in project.formers:
        head = state.get(ProjectHead, former)
        # A commit's hash is no name for a project, so its folder is noted even if nothing was recorded under that.
        is_wanted = not head.alias_of if head else key.startswith(BY_COMMIT)
        if is_wanted and former != key:
            yield Draft(ProjectAliased(former=former), f"alias:{former}", at, project=key)
    return key


def project_of(directory: str | Path) -> Project:
    """By the repository's remote, else its root commit, else its path. The directory need not exist any more."""
    name = clean(str(directory))
    root = repository_root(Path(name)) if Path(name).is_absolute() or Path(name).exists() else None
    if root is None:
        return Project.of(key=clean(os.path.realpath(name)) if Path(name).exists() else name.rstrip("/\\") or name)
    remote = _remote(root)
    commits = _git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
    shared_folder = (root / _git(root, "rev-parse", "--git-common-dir")).resolve()
    main_root = shared_folder.parent if shared_folder.name == ".git" else root
    key, *formers = filter(None, (remote, commits and BY_COMMIT + commits[:16], str(main_root)))
    return Project.of(key=key, formers=formers)


def repository_root(path: Path) -> Path | None:
    """The top of the worktree that holds the path."""
    try:
        real = path.resolve()
        return next((folder for folder in (real, *real.parents) if (folder / ".git").exists()), None)
    except (OSError, ValueError, RuntimeError):
        return None


def branch_of(directory: str | Path) -> str | None:
    root = repository_root(Path(clean(str(directory))))
    return (_git(root, "symbolic-ref", "--short", "-q", "HEAD") or None) if root else None


def normalise_remote(url: str) -> str | None:
    """`git@host:a/b.git` and `https://user:token@host/a/b` both give `host/a/b`. A local path gives None."""
    match = _REMOTE.fullmatch(url.strip().lower())
    return f"{match['host']}/{match['path'].strip('/').removesuffix('.git')}" if match else None


def _remote(root: Path) -> str | None:
    lines = _git(root, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    lines.sort(key=lambda line: not line.startswith("remote.origin.url"))
    return normalise_remote(lines[0].partition(" ")[2]) if lines else None


def _git(root: Path, *arguments: str) -> str:
    # Inside a git hook these variables name another repository.
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", "-C", str(root), *arguments],
            capture_output=True,
            timeout=20,
            env=environment,
            stdin=subprocess.DEVNULL,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""
