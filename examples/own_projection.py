"""A projection of one's own: a table of users' prompts, which forgets what the log forgets.

Run it as often as you like: python examples/own_projection.py HOME prompts.db
"""

import sqlite3
import sys

from continuity import Continuity

db = sqlite3.connect(sys.argv[2])
db.execute("PRAGMA secure_delete = ON")
db.execute("CREATE TABLE IF NOT EXISTS prompts (position INTEGER PRIMARY KEY, project TEXT, text TEXT)")
db.execute("CREATE TABLE IF NOT EXISTS checkpoint AS SELECT 0 AS position")


def apply(event):
    db.execute("DELETE FROM prompts WHERE position = ?", (event.position,))
    if event.type == "turn_recorded" and event.facts["role"] == "user" and event.body:
        db.execute("INSERT INTO prompts VALUES (?, ?, ?)", (event.position, event.project, event.body["content"]))
    for position in event.erased:  # read what is left of each, which may be nothing
        apply(memory.events(after=position - 1, limit=1)[0])


with Continuity(sys.argv[1]) as memory:
    while events := memory.events(*db.execute("SELECT * FROM checkpoint").fetchone(), ["turn_recorded"], limit=500):
        with db:  # the rows and the checkpoint land together
            for event in events:
                apply(event)
            db.execute("UPDATE checkpoint SET position = ?", (events[-1].position,))
