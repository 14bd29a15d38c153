"""One small, sound file of each format, as data for the fuzzer to damage.

A list is a file of JSON lines, and a database is its rows by table.
"""

import json
import sqlite3
from contextlib import closing

AT = "2026-03-10T10:00:0{}.000Z".format
_CREATED = {"created_at": "2026-03-10 10:00:00"}


def _claude(number, kind, content=None, parent=None, **fields):
    message = {"message": {"id": f"m{number}", "role": kind, "content": content}} if content else {}
    place = {"sessionId": "s", "cwd": "/srv/shop", "gitBranch": "main", "isSidechain": False}
    ids = {"uuid": f"u{number}", "parentUuid": f"u{parent or number - 1}"}
    return {"type": kind, "timestamp": AT(number), **ids, **place, **message, **fields}


def _codex(number, payload, kind="response_item"):
    return {"timestamp": AT(number), "type": kind, "payload": payload}


def _pi(number, kind="message", **fields):
    return {"type": kind, "id": f"e{number}", "parentId": f"e{number - 1}", "timestamp": AT(number), **fields}


def _node(number):
    return {
        "id": f"turn-{number}",
        "turn_id": f"turn-{number}",
        "type": "conversation_turn",
        "role": "user",
        "content": "Round the totals",
        "timestamp": 1773136800000 + number,
        "embedding": [0.6, 0.8],
        "novelty": 0.5,
        "overlay_scores": {"O1_structural": 3},
        "importance_score": 4,
        "is_paradigm_shift": False,
        "semantic_tags": ["totals.py"],
    }


_PI_SESSION = [
    {"type": "session", "id": "p", "timestamp": AT(0), "cwd": "/srv/shop", "parentSession": "old_q.jsonl"},
    _pi(1, message={"role": "user", "content": [{"type": "text", "text": "Round the totals"}]}),
    _pi(2, message={"role": "assistant", "content": [{"type": "toolCall", "id": "c", "name": "bash"}]}),
    _pi(3, message={"role": "toolResult", "toolCallId": "c", "content": "ok", "details": {"exitCode": 0}}),
    _pi(4, "compaction", summary="They were rounded."),
]

SEEDS = {
    "claude.jsonl": [
        _claude(1, "user", "Round the totals"),
        _claude(2, "assistant", [{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "pytest"}}]),
        _claude(3, "user", [{"type": "tool_result", "tool_use_id": "c", "content": "1 failed"}], toolUseResult={}),
        _claude(4, "assistant", [{"type": "tool_use", "id": "d", "name": "Edit", "input": {"file_path": "a.py"}}]),
        _claude(5, "assistant", [{"type": "tool_use", "id": "e", "name": "TodoWrite", "input": {"todos": [{}]}}]),
        _claude(6, "user", [{"type": "text", "text": "No, truncate them"}], parent=1),
        _claude(7, "system", subtype="compact_boundary", logicalParentUuid="u6"),
        _claude(8, "user", "They were truncated.", isCompactSummary=True),
    ],
    "codex.jsonl": [
        _codex(0, {"id": "t", "timestamp": AT(0), "cwd": "/srv/shop", "git": {"branch": "main"}}, "session_meta"),
        _codex(1, {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Round them"}]}),
        _codex(2, {"type": "function_call", "name": "shell", "call_id": "c", "arguments": {"command": ["ls"]}}),
        _codex(3, {"type": "function_call_output", "call_id": "c", "output": "a.py"}),
        _codex(4, {"type": "function_call", "name": "update_plan", "arguments": {"plan": [{"step": "round"}]}}),
        _codex(5, {"type": "thread_rolled_back", "num_turns": 1}, "event_msg"),
        _codex(6, {"message": "Nothing is rounded yet."}, "compacted"),
    ],
    "pi.jsonl": _PI_SESSION,
    "p.jsonl.reset.2026-03-10T11-00-00.000Z": _PI_SESSION,
    "turns.jsonl": [
        {"session_id": "s", "role": "user", "content": "Round the totals", "timestamp": AT(1), "embedding": [0.6, 0.8]},
        {"session_id": "s", "session_key": "k", "project": "shop", "role": "user", "content": "Now", "turn_id": "2"},
        {"session_id": "s", "role": "assistant", "content": "Done", "tools": [{"name": "Bash", "input": {"a": 1}}]},
    ],
    "openclaw-agent.sqlite": {
        "session_windows": [
            {"session_id": "p", "session_key": "agent:main:main", "previous_session_id": "o", "reason": "reset"}
            | {"created_at": 1773136800000, "spawned_by": None}
        ],
        "transcript_events": [
            {"session_id": "p", "seq": seq, "event_json": event, "created_at": 1773136800000, "event_zstd": None}
            for seq, event in enumerate(_PI_SESSION[:3])
        ],
    },
    "lcm.db": {
        "conversations": [
            {"conversation_id": 1, "session_id": "a", "session_key": "k", "archive_cause": "manual-reset", **_CREATED},
            {"conversation_id": 2, "session_id": "b", "session_key": "k", "archive_cause": None, **_CREATED},
        ],
        "messages": [
            {"message_id": seq, "conversation_id": 1, "seq": seq, "role": role, "content": "The totals", **_CREATED}
            for seq, role in enumerate(["user", "assistant", "tool"])
        ],
        "message_parts": [
            {"message_id": 1, "session_id": "a", "ordinal": 0, "part_type": "tool", "text_content": None}
            | {"tool_call_id": "c", "tool_name": "exec", "tool_input": {"command": "ls"}, "tool_output": "a.py"}
            | {"metadata": {"toolCallId": "c", "isError": False}}
        ],
        "summaries": [{"summary_id": "s", "conversation_id": 1, "kind": "leaf", "content": "So far.", **_CREATED}],
    },
    "heatmap.json": {"concepts": {"totals": {"count": 3, "last": 1773136800}}},
    "active_entity.json": {"entity": "Shop", "class": "project", "entered": AT(0)},
    "a.lattice.json": {
        "format_version": 1,
        "nodes": [_node(1), _node(2)],
        "edges": [{"from": "turn-1", "to": "turn-2", "type": "temporal", "weight": 0.5}],
        "metadata": {"created_at": 1773136809000, "original_turn_count": 4, "compression_ratio": 2},
    },
    "a.state.json": {"anchor_id": "a", "current_session": "b", "compression_history": [{"sdk_session": "b"}]},
    "conversation-structural/a.yaml": {
        "session_id": "a",
        "turns": [_node(1) | {"importance": 4, "project_alignment_score": 3}],
    },
}


def as_bytes(name, document):
    if name.endswith((".db", ".sqlite")):
        return _as_database(name, document)
    return "".join(json.dumps(each) + "\n" for each in (document if ".jsonl" in name else [document])).encode()


def _as_database(name, tables):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE migrations (version)")
        for table, rows in tables.items():
            columns = list(SEEDS[name][table][0])
            db.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            for row in (row for row in rows if isinstance(row, dict)) if isinstance(rows, list) else ():
                cells = [_as_cell(row.get(column)) for column in columns]
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(cells))})", cells)
        return db.serialize()


def _as_cell(value):
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="surrogatepass")
    is_plain = value is None or isinstance(value, float) or (isinstance(value, int) and value < 2**63)
    return value if is_plain else json.dumps(value)
