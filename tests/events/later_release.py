"""A later release, with two more formats and other heads. As a program, it opens a store and prints what it did."""

import os
import signal
import sys
from typing import NamedTuple

from continuity import Continuity
from continuity.commands import refold, state, writer
from continuity.events import migrations
from continuity.events.log import Log


def add_labels(db):
    db.table("labels").create({"event": str, "label": str})
    db.execute("INSERT INTO labels SELECT id, type FROM events")


def add_encoding(db):
    db.table("bodies").add_column("encoding", str)
    db.table("labels").transform(rename={"label": "kind"})


STEPS = {
    2: migrations.Step(add_labels, "CREATE TABLE labels AS SELECT id AS event, type AS label FROM events"),
    3: migrations.Step(add_encoding, "ALTER TABLE bodies ADD encoding text; ALTER TABLE labels RENAME label TO kind"),
}


def with_other_heads(setattr):
    """Version 2 gives a model's row a second field."""
    for module in (state, refold, writer):
        setattr(module, "HEADS_VERSION", 2)
    setattr(state, "HEAD_KEYS", state.HEAD_KEYS | {WiderModelHead: "ModelHead"})
    setattr(state, "ModelHead", WiderModelHead)


class WiderModelHead(NamedTuple):
    width: int
    precision: str = "float32"


def main(home, change, fate):
    if change == "format":
        migrations.STEPS.update(STEPS)
    else:
        with_other_heads(setattr)
    if not os.environ["CONTINUITY_LOG_URL"]:
        from continuity.events.backends.sqlite_log import SqliteLog as BackEnd
    else:
        from continuity.events.backends.postgres_log import PostgresLog as BackEnd
    owner, name = (BackEnd, "_apply") if change == "format" else (Log, "replace_heads")
    work = getattr(owner, name)

    def watched(*arguments):
        work(*arguments)
        print("changed", flush=True)
        if fate == "killed":  # with all of it written, and none of it committed
            os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, watched)
    print("ready", flush=True)
    sys.stdin.read()
    with Continuity(home) as memory:
        memory.record_turn(f"process {os.getpid()}", "user", "Hello.")


if __name__ == "__main__":
    main(*sys.argv[1:])
