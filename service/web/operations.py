"""Which method of the `Continuity` class each route under /v1 calls."""

from typing import Literal, NamedTuple

from continuity.web.paging import ByOffset, Paging


class Operation(NamedTuple):
    verb: Literal["GET", "POST"]
    path: str
    method: str
    paging: Paging = Paging()


# A read that takes free text is a POST, since a URL is short and ends up in logs.
OPERATIONS = (
    Operation("POST", "/turns", "record_turn"),
    Operation("POST", "/turns/batch", "record_turns"),
    Operation("POST", "/sessions", "change_session"),
    Operation("POST", "/split", "split"),
    Operation("POST", "/compactions", "record_compaction"),
    Operation("POST", "/handoffs", "save_handoff"),
    Operation("POST", "/entity", "set_entity"),
    Operation("GET", "/segments", "segments", ByOffset()),
    Operation("POST", "/flush", "flush"),
    Operation("POST", "/replay", "replay"),
)

# The public methods that have no route, and why.
WITHOUT_ROUTE = {
    "close": "the server owns the store's life",
}
