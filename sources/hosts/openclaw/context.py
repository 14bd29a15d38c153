"""Where the model's context of a session begins, which OpenClaw's database tells at any time."""

from pathlib import Path

from continuity.sources.hosts.openclaw.rows import EntryRows
from continuity.sources.hosts.profile import ContextStart
from continuity.sources.parsing.databases import open_database
from continuity.sources.reader import fields_of, time_of

# The search for these words only spares the parsing of most rows.
_LIKELY_BOUNDARIES = """AND (event_json IS NULL OR instr(event_json, '"reset"') OR instr(event_json, '"compaction"')
    OR instr(event_json, '"leaf"')) ORDER BY seq DESC"""


def context_start(database: Path, session_id: str) -> ContextStart:
    """A rewind moves the moment on, since what it left behind is no longer to be told."""
    rewound_at = None
    with open_database(database) as db:
        entries = EntryRows(db, database)
        for entry in (fields_of(each) for _, each in entries.where(session_id, _LIKELY_BOUNDARIES)):
            at = rewound_at or time_of(entry.get("timestamp"))
            if entry.get("type") == "leaf":
                rewound_at = at
            elif entry.get("type") == "compaction":
                return ContextStart("compact", at)
            elif entry.get("type") == "reset":
                return ContextStart("expiry" if entry.get("reason") in ("idle", "daily") else "clear", at)
        _, header = next(entries.where(session_id, "ORDER BY seq"), ("", ""))
    return ContextStart("startup", rewound_at or time_of(fields_of(header).get("timestamp")))
