"""Where each turn's commands ran, and which paths are the project's, as far as the log tells."""

from collections.abc import Sequence

from continuity.analysis.ledger.paths import is_scratch, is_within, joined, relative
from continuity.projections.tables.turns import Turn
from continuity.projections.view import VISIBLE, View


class Places:
    def __init__(self, view: View, turns: Sequence[Turn], directory: str | None) -> None:
        self._default = joined("", directory or "")
        self._moves: dict[str, list[tuple[int, str]]] = {}
        worktrees = []
        sql = f"SELECT time, directory, worktree FROM sessions WHERE session = :session AND {VISIBLE} ORDER BY position"
        for session in dict.fromkeys(turn.session for turn in turns):
            rows = [row for row in view.rows(sql, session=session) if row[1]]
            self._moves[session] = [(time, joined("", folder)) for time, folder, _ in rows]
            worktrees += [joined("", worktree) for *_, worktree in rows if worktree]
        self._worktrees = worktrees
        # An agent may have left the project by the end, so its first directory counts before its last.
        visited = [folder for _, folder in self._moves.get(turns[-1].session, ())] if turns else []
        homes = [joined("", turns[-1].project)] if turns and turns[-1].project.startswith("/") else []
        start = next(iter(visited), self._default)
        around = [folder for folder in (*homes, *visited, self._default) if folder and is_within(start, folder)]
        self.root = min(
            (folder for folder in around if folder in homes or folder.count("/") > 2), key=len, default=start
        )
        self.root = self._worktree_of(self._default) or self.root

    def folder_of(self, turn: Turn) -> str:
        moves = self._moves.get(turn.session) or [(0, self._default)]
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
