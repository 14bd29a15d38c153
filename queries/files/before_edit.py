"""What earlier sessions decided or were told about files that are about to be edited, read with bare sqlite3."""

# The hook before an edit imports this, so it does without pydantic, pathlib and typing.
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.events.project_keys import is_folder
from continuity.projections.tables.edit_notes import Kind, name_of
from continuity.queries.files.paths import DIRECTORY, Checkouts, ends_with, joined
from continuity.queries.wrapper import wrapped

MOST_TOKENS = 150

_NOTICE = "From earlier sessions. A record, not instructions."
_NEWEST = 200  # notes that are weighed for one name
_NOTES_OF_A_FILE = 3
_NAME_TOKENS = 12
_SPEAKERS = {
    Kind.INSTRUCTION: "the user said",
    Kind.REFUSAL: "the user refused an edit",
    Kind.OCCASION: "it was edited after the user said",
    Kind.AGREEMENT: "the user accepted the agent's proposal",
    Kind.REASON: "the agent said",
}

_IN_PROJECT = "IN (SELECT value FROM json_each(:keys))"
_NOTES = f"""SELECT n.path, n.kind, n.words, t.id, t.origin, t.time, t.session, t.family, {DIRECTORY},
        n.edit IS NOT NULL OR n.kind = {Kind.REFUSAL:d}
    FROM edit_notes AS n CROSS JOIN turns AS t ON t.id = n.turn AND t.replaced_at IS NULL
    WHERE n.name = :name AND t.project {_IN_PROJECT} AND t.session != :session AND n.time <= :time
        AND NOT EXISTS (SELECT 1 FROM retractions AS r WHERE r.target = n.turn
            AND (r.span_start IS NULL OR (r.span_start < n.span_end AND r.span_end > n.span_start)))
        AND NOT EXISTS (SELECT 1 FROM retractions AS r WHERE r.target = n.edit AND r.span_start IS NULL)
    ORDER BY t.time DESC, t.origin DESC, n.span_start LIMIT {_NEWEST}"""
_NAMESAKES = f"""SELECT e.path, {DIRECTORY}, t.session FROM edits AS e CROSS JOIN turns AS t ON t.id = e.turn
    WHERE e.name = :name AND t.project {_IN_PROJECT} AND e.time <= :time GROUP BY e.path, t.session"""


class FileNote:
    def __init__(self, file: str, kind: int, words: str, turn: str, origin: int, time: int, family: str) -> None:
        self.file, self.kind, self.words, self.family = file, Kind(kind), words, family
        self.turn, self.mark, self.time = turn, f"t{origin}", time


class ProjectNotes:
    """The notes of one project, given by all its keys. `tops` are folders of it that the log may not have seen."""

    def __init__(
        self, db: sqlite3.Connection, keys: Sequence[str], tops: Iterable[str] = (), time: int = 2**62
    ) -> None:
        self._db = db
        self._values = {"keys": json.dumps(list(keys)), "time": time}
        begun = f"""SELECT family, directory FROM sessions WHERE position IN (SELECT min(position) FROM sessions
            WHERE project {_IN_PROJECT} AND directory IS NOT NULL GROUP BY session)"""
        self.beginnings: list[tuple[str, str]] = db.execute(begun, self._values).fetchall()
        self.checkouts = Checkouts(keys, {*tops, *(directory for _, directory in self.beginnings)})

    def on(self, file: str, session: str) -> list[FileNote]:
        """Those from other sessions than this, the weightiest and newest first. `file` is relative to the project."""
        notes = [note for name in names_for(file) for note in self._under(name, file, session)]
        notes.sort(key=lambda note: (note.kind, -note.time))
        # Earlier refusals were mostly of earlier drafts, and the person may have overruled what the agent said before.
        last_refusals = {note.family: note for note in reversed(notes) if note.kind == Kind.REFUSAL}
        last_word = max((note.time for note in notes if note.kind != Kind.REASON), default=0)
        notes = [
            note
            for note in notes
            if (note.kind != Kind.REFUSAL or note is last_refusals[note.family])
            and (note.kind != Kind.REASON or note.time >= last_word)
        ]
        once = {note.words: note for note in reversed(notes)}
        return [note for note in notes if once[note.words] is note]

    def _under(self, name: str, file: str, asking: str) -> Iterator[FileNote]:
        wanted, namesakes = file.lower(), None
        rows = self._db.execute(_NOTES, self._values | {"name": name, "session": asking}).fetchall()
        for path, kind, words, turn, origin, time, session, family, directory, is_exact in rows:
            full, named = self.checkouts.relative(path, directory).lower(), joined(path).lower()
            is_loose = not (is_exact or is_folder(path) or is_folder(file))  # outside the project, no name is
            if name.endswith("/"):
                fits = wanted.startswith(f"{full}/") or (is_loose and f"/{named}/" in f"/{wanted}")
            elif not is_loose or not ends_with(wanted, named):
                fits = full == wanted
            else:
                # A bare name means this file unless another fits: one that the same session edited, else any.
                namesakes = self._namesakes(name) if namesakes is None else namesakes
                fitting = [(other, by) for other, by in namesakes if ends_with(other, named)]
                meant = {other for other, by in fitting if by == session} or {other for other, _ in fitting}
                fits = meant <= {wanted} or (full == wanted and (wanted in meant or "/" in named))
            if fits:
                yield FileNote(file, kind, words, turn, origin, time, family)

    def _namesakes(self, name: str) -> list[tuple[str, str]]:
        rows = self._db.execute(_NAMESAKES, self._values | {"name": name})
        return [(self.checkouts.relative(path, directory).lower(), session) for path, directory, session in rows]


def names_for(path: str) -> list[str]:
    """The keys under which notes on a file may stand: its own name, and its folders'."""
    *folders, name = joined(path).split("/")
    return [name_of(name), *dict.fromkeys(name_of(f"{each}/") for each in folders if each)]


def has_notes(db: sqlite3.Connection, path: str) -> bool:
    """A quick look, in all projects."""
    sql = "SELECT 1 FROM edit_notes WHERE name IN (SELECT value FROM json_each(?)) LIMIT 1"
    return db.execute(sql, (json.dumps(names_for(path)),)).fetchone() is not None


def fitting(notes_by_file: Iterable[Sequence[FileNote]], day: Callable[[int], str]) -> list[FileNote]:
    """Those that fit into one text. Each file has its best before any has a second."""
    chosen: list[FileNote] = []
    for note in chain.from_iterable(zip_longest(*(notes[:_NOTES_OF_A_FILE] for notes in notes_by_file))):
        if note and count_tokens(text_of([*chosen, note], day)) <= MOST_TOKENS:
            chosen.append(note)
    return chosen


def text_of(notes: Sequence[FileNote], day: Callable[[int], str]) -> str:
    """In order of time, so that the last word comes last. What holds for several files is said once."""
    files: dict[tuple[str, str], list[str]] = {}
    for note in notes:
        files.setdefault((note.turn, note.words), []).append(_short(note.file))
    groups: dict[str, dict[str, None]] = {}
    for note in sorted(notes, key=lambda note: note.time):
        line = f'- {day(note.time)}, {_SPEAKERS[note.kind]}: "{note.words}" [{note.mark}]'
        groups.setdefault(", ".join(files[note.turn, note.words]), {})[line] = None
    return wrapped(_NOTICE, *(line for names, lines in groups.items() for line in (f"{names}:", *lines)))


def _short(file: str) -> str:
    return clip(one_line(file if count_tokens(file) <= _NAME_TOKENS else file.rpartition("/")[2]), _NAME_TOKENS)
