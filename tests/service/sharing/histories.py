"""A history with something of every kind, and what a store holds in terms that do not depend on positions."""

from continuity.commands.sessions import RecordCompaction
from continuity.commands.turns.record import AbandonTurns, RecordTurn
from continuity.projections.tables.handoffs import handoffs_where, sections_of
from continuity.projections.tables.turns import turns_where

MAY = 1_746_100_000_000
MINUTE = 60_000


def host_turn(key, content, minute, session="host", **fields):
    """As a transcript's reader would give it."""
    place = {"id": session, "project": "shop", "host": "claude-code", "branch": "feat/carts"}
    fields = {"role": "user", "turn_id": key, "timestamp": MAY + minute * MINUTE} | fields
    return RecordTurn.of(session=place, source_key=key, content=content, **fields)


def fill(memory):
    def say(session, content, minute, **fields):
        memory.record_turn(session, "user", content, project="shop", timestamp=MAY + minute * MINUTE, **fields)

    say("s1", "Prices are kept in cents. 价格以分为单位 🙂", 0, speaker="Ana")
    memory.change_session("chat", "s1")
    say("s1", "ok", 1, session_key="chat", embedding=[0.5, 0.25], embedding_model="tiny")
    say("s2", "ok", 2, session_key="chat")
    memory.split("chat", timestamp=MAY + 3 * MINUTE)
    say("s2", "Start over with the refunds.", 4, session_key="chat")
    tool = {"name": "Bash", "input": {"command": "pytest", "ratio": 1.0}}
    memory._store.handle(
        [
            host_turn("u1", "Run the cart tests.", 10),
            host_turn("a1", "Running.", 11, role="assistant", tools=[tool]),
            host_turn("a1", "Running.", 11, role="assistant", tools=[tool | {"output": "x " * 9000}], revision=2),
            host_turn("sub", "Look for flaky tests.", 11, agent="helper", kind="delegation"),
            host_turn("u2", "Try the other way.", 12),
            AbandonTurns.of(source_keys=["u2"], timestamp=MAY + 13 * MINUTE),
            RecordCompaction.of(session={"id": "host"}, summary="The cart tests ran.", timestamp=MAY + 14 * MINUTE),
            host_turn("u3", "Go on after the resume.", 15, session="resumed", parent="u2"),
            host_turn("f1", "A fork from the start.", 16, session="fork", parent="u1"),
        ]
    )
    memory.save_handoff("# Session 1\n## Decisions\nUse SQLite.", "shop", timestamp=MAY + 20 * MINUTE)
    memory.save_handoff("# Session 1\n## Decisions\nUse PostgreSQL.", "shop", timestamp=MAY + 21 * MINUTE)
    memory.save_handoff("## Notes\nA note with no number.", "shop", timestamp=MAY + 22 * MINUTE)
    memory.set_entity("carts", "shop")
    memory.record_turn("s9", "user", "Another project's turn.", project="blog", timestamp=MAY)


def turns(memory):
    rows = memory._store.ask(lambda scope: turns_where(scope.view, "TRUE"))
    return sorted(turn._replace(position=0, origin=0) for turn in rows)


def contents(memory):
    return [turn.content for turn in sorted(turns(memory), key=lambda turn: turn.time)]


def handoffs(memory):
    def texts(view):
        standing = handoffs_where(view, "TRUE")
        return sorted("\n".join(section.text for section in sections_of(view, each.position)) for each in standing)

    return memory._store.ask(lambda scope: texts(scope.view))


def segments(memory):
    return sorted(
        (each.family_key, each.segment_key, each.reason, each.active, each.turns) for each in memory.segments()
    )
