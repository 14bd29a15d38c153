"""What git says of a directory: its repository, its remote, its root commit and its branch."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from continuity.analysis.text.cleaning import clean
from continuity.analysis.text.patterns import lazy_pattern
from continuity.events.project_keys import BY_COMMIT, fingerprint_key

_REMOTE = lazy_pattern(
    r"(?P<scheme>[a-z][a-z0-9+.-]*://)?(?:.*@)?(?P<host>[^/:]{2,})(?(scheme)(?::\d+)?/|:)(?P<path>[^?#]+).*"
)


class Checkout(NamedTuple):
    """What a directory is at present. Which project that makes it depends on the log too; see `checkouts`."""

    folder: str  # the top of the repository's main worktree, else the directory itself
    root_commit: str | None = None  # as a key
    remote: str | None = None
    exists: bool = True
    fingerprint: str | None = None  # as a key, which a move keeps and a copy or a clone does not
    created_at: int | None = None  # when its `.git` folder was made, in milliseconds

    @property
    def keys(self) -> tuple[str, ...]:
        """The best first."""
        return tuple(filter(None, (self.remote, self.root_commit, self.folder)))

    def has_remote_of(self, other: "Checkout") -> bool:
        return self.remote is not None and other.remote == self.remote


Look = Callable[[str], Checkout]  # what is in a folder now


def checkout_at(directory: str | Path) -> Checkout:
    """The directory need not exist any more."""
    name = clean(str(directory))
    exists = os.path.exists(name)  # noqa: PTH110 - pathlib's raises for a name that is too long
    root = repository_root(Path(name)) if Path(name).is_absolute() or exists else None
    if root is None:
        return Checkout(clean(os.path.realpath(name)) if exists else name.rstrip("/\\") or name, exists=exists)
    commits = _git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
    shared_folder = (root / _git(root, "rev-parse", "--git-common-dir")).resolve()
    main_root = shared_folder.parent if shared_folder.name == ".git" else root
    root_commit = BY_COMMIT + commits[:16] if commits else None
    checkout = Checkout(clean(str(main_root)), root_commit, _remote(root))
    try:
        stat = (shared_folder / "description").stat()  # git writes it once
    except OSError:
        return checkout
    # The inode alone would not do, since the next clone may be given a freed one.
    fingerprint = root_commit and fingerprint_key(root_commit, f"{stat.st_ino} {stat.st_ctime_ns}")
    return checkout._replace(fingerprint=fingerprint, created_at=stat.st_ctime_ns // 1_000_000)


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


def remotes_of(directory: str) -> set[str]:
    """All of them, with git's `insteadOf` applied, which is how other programs note a remote."""
    root = repository_root(Path(clean(directory)))
    lines = _git(root, "remote", "-v").splitlines() if root else []
    return set(filter(None, (normalise_remote(line.partition("\t")[2].rpartition(" (")[0]) for line in lines)))


def normalise_remote(url: str) -> str | None:
    """`git@host:a/b.git` and `https://user:token@host/a/b` both give `host/a/b`. A local path gives None."""
    match = _REMOTE.fullmatch(url.strip().lower())
    return f"{match['host']}/{match['path'].strip('/').removesuffix('.git')}" if match else None


def _remote(root: Path) -> str | None:
    lines = _git(root, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    lines.sort(key=lambda line: not line.startswith("remote.origin.url"))
    return normalise_remote(lines[0].partition(" ")[2]) if lines else None


def _git(root: Path, *arguments: str) -> str:
    import subprocess  # a hook that only compares remotes does without it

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
