"""Which method of the `Continuity` class each route under /v1 calls."""

from typing import Literal, NamedTuple

from continuity.web.paging import ByLimit, ByOffset, ByPosition, Forwards, Paging


class Operation(NamedTuple):
    verb: Literal["GET", "POST"]
    path: str
    method: str
    paging: Paging = Paging()
    id: str | None = None  # in /openapi.json, where the method's name is taken


# A read that takes free text is a POST, since a URL is short and ends up in logs.
OPERATIONS = (
    Operation("POST", "/turns", "record_turn"),
    Operation("POST", "/turns/batch", "record_turns"),
    Operation("POST", "/turns/result", "record_result"),
    Operation("POST", "/turns/abandon", "abandon"),
    Operation("GET", "/turns", "turns"),
    Operation("GET", "/compactions", "compactions"),
    Operation("GET", "/feed", "events", Forwards(), id="feed"),
    Operation("POST", "/sessions", "change_session"),
    Operation("POST", "/split", "split"),
    Operation("POST", "/compactions", "record_compaction"),
    Operation("POST", "/handoffs", "save_handoff"),
    Operation("POST", "/entity/set", "set_entity"),
    Operation("POST", "/analyze", "analyze"),
    Operation("POST", "/compact", "compact"),
    Operation("POST", "/overlay/describe", "describe_overlay"),
    Operation("POST", "/supersede", "supersede"),
    Operation("POST", "/remember", "remember"),
    Operation("GET", "/rules", "rules", ByOffset()),
    Operation("POST", "/projects/merge", "merge_projects"),
    Operation("POST", "/forget", "forget"),
    Operation("POST", "/restore", "restore"),
    Operation("POST", "/recall", "recall"),
    Operation("POST", "/context", "context"),
    Operation("POST", "/why", "why"),
    Operation("GET", "/resume", "resume"),
    Operation("GET", "/overlay", "overlay"),
    Operation("GET", "/show", "show"),
    Operation("GET", "/entity", "entity"),
    Operation("GET", "/sessions", "sessions", ByLimit()),
    Operation("GET", "/segments", "segments", ByOffset()),
    Operation("GET", "/log", "log", ByPosition()),
    Operation("GET", "/diff", "diff"),
    Operation("GET", "/status", "status"),
    Operation("POST", "/sql", "sql"),
    Operation("POST", "/verify", "verify"),
    Operation("GET", "/doctor", "doctor"),
    Operation("POST", "/flush", "flush"),
    Operation("POST", "/replay", "replay"),
)

# The public methods that have no route, and why.
WITHOUT_ROUTE = {
    "import_paths": "it reads paths that the caller names",
    "backup": "it writes to a path that the caller names",
    "export": "it writes to a path that the caller names",
    "for_owner": "every route takes the field `owner`",
    "close": "the server owns the store's life",
}
