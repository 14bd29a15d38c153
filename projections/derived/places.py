"""Where each turn's commands ran, and which paths are the project's, as far as the log tells."""

from collections.abc import Sequence

from continuity.analysis.ledger.paths import is_scratch, is_within, joined, relative
from continuity.projections.tables.turns import Turn
from continuity.projections.view import VISIBLE, View

# A change of directory is recorded just before the turn that shows it, which tells whose it is.
_MOVES = f"""SELECT time, directory, worktree, (SELECT agent FROM turns WHERE turns.position > sessions.position
        AND turns.position <= :position AND turns.session = :session ORDER BY turns.position LIMIT 1)
    FROM sessions WHERE session = :session AND directory IS NOT NULL AND {VISIBLE} ORDER BY position"""
# A repository's root is one of the keys that were joined to its project's.
_KEYS = f"SELECT former FROM aliases WHERE project = :project AND position <= :before AND {VISIBLE}"


class Places:
    def __init__(self, view: View, turns: Sequence[Turn], directory: str | None) -> None:
        self._default = joined("", directory or "")
        self._moves: dict[tuple[str, str | None], list[tuple[int, str]]] = {}
        self._worktrees: list[str] = []
        for session in dict.fromkeys(turn.session for turn in turns):
            for time, folder, worktree, agent in view.rows(_MOVES, session=session):
                self._moves.setdefault((session, agent), []).append((time, joined("", folder)))
                self._worktrees += [joined("", worktree)] if worktree else []
        self.root = self._root(view, turns) if turns else self._default

    def _root(self, view: View, turns: Sequence[Turn]) -> str:
        """An agent may have gone into a folder of the project, or out of it, so where it began counts."""
        last = turns[-1]
        start = self.folder_of(next(turn for turn in turns if turn.session == last.session))
        keys = [last.project, *(key for (key,) in view.rows(_KEYS, project=last.project, before=last.origin))]
        known = [joined("", key) for key in keys] + [folder for _, folder in self._moves.get((last.session, None), ())]
        around = next((folder for folder in known if folder and is_within(start, folder)), start)
        return self._worktree_of(self.folder_of(last)) or around

    def folder_of(self, turn: Turn) -> str:
        moves = self._moves.get((turn.session, turn.agent)) or self._moves.get((turn.session, None))
        if not moves:
            return self._default
        return next((folder for time, folder in reversed(moves) if time <= turn.time), moves[0][1])

    def tree_of(self, folder: str) -> str:
        """The project's root for any folder in it. Another worktree, and a folder outside, stand for themselves."""
        return self._worktree_of(folder) or (self.root if is_within(folder, self.root) else folder)

    def is_scratch(self, path: str) -> bool:
        return is_scratch(path) and not is_within(path, self.root)

    def name(self, path: str) -> str:
        return relative(path, self.root)

    def _worktree_of(self, folder: str) -> str | None:
        return next((tree for tree in self._worktrees if is_within(folder, tree)), None)
