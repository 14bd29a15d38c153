"""How often the hook before an edit speaks, and what it says, on a folder of transcripts.

    python -m benchmarks.before_edit TRANSCRIPTS [--show]

It replays each session's first edit of each file against what had been said by then. Few sessions of a small sample
share a file, so it also asks what a new session would be told of each of those files once all have ended.
"""

import argparse
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from statistics import median

from tabulate import tabulate

from continuity import Continuity
from continuity.analysis.text.tokens import count_tokens
from continuity.projections.view import END_OF_TIME
from continuity.queries.files.bare_tables import open_tables, project_keys
from continuity.queries.files.before_edit import ProjectNotes, fitting, text_of
from continuity.queries.files.paths import DIRECTORY

_EDITS = f"""SELECT t.session, e.path, {DIRECTORY}, t.time
    FROM edits AS e JOIN turns AS t ON t.id = e.turn AND t.replaced_at IS NULL ORDER BY t.time"""


def first_edits(db: sqlite3.Connection) -> Iterator[tuple[tuple[str, ...], str, str, int]]:
    """The project's keys, the file, the session and the time."""
    keys_of = cache(lambda session: tuple(project_keys(db, session, "")))
    seen = set()
    for session, path, directory, time in db.execute(_EDITS).fetchall():
        file = ProjectNotes(db, keys_of(session)).checkouts.relative(path, directory)
        if (session, file) not in seen:
            seen.add((session, file))
            yield keys_of(session), file, session, time


def told(db: sqlite3.Connection, keys: tuple[str, ...], file: str, session: str, time: int) -> str:
    def day(at: int) -> str:
        return f"{datetime.fromtimestamp(at / 1000, UTC):%Y-%m-%d}"

    notes = fitting([ProjectNotes(db, keys, time=time).on(file, session)], day)
    return text_of(notes, day) if notes else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("--show", action="store_true", help="print each text")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        with Continuity(home, embedder="none") as memory:
            memory.import_paths(sorted(arguments.transcripts.rglob("*.jsonl")), analyze=False)
        with closing(open_tables(home)) as db:
            edits = list(first_edits(db))
            firsts = {(keys, file): (keys, file, session, time) for keys, file, session, time in reversed(edits)}
            cases = {
                "A session's first edit of a file, as of then": edits,
                "Those of a file that another session had edited": [e for e in edits if e != firsts[e[:2]]],
                "Each of the files, in a new session afterwards": [(*each, "", END_OF_TIME) for each in firsts],
            }
            answers = {name: [told(db, *each) for each in asked] for name, asked in cases.items()}
    rows = []
    for name, texts in answers.items():
        sizes = [count_tokens(text) for text in texts if text]
        rows.append((name, len(texts), len(sizes), *((median(sizes), max(sizes)) if sizes else ())))
        if arguments.show:
            print(f"# {name}", *filter(None, texts), "", sep="\n")
    print(tabulate(rows, ("Edits", "Count", "It speaks", "Median tokens", "Most"), tablefmt="github"))


if __name__ == "__main__":
    main()
