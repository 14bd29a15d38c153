"""Which chat a session file belongs to. A file does not say, so this is read from what OpenClaw keeps around it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from json import JSONDecodeError
from pathlib import Path
from typing import NamedTuple

from continuity.analysis.text.documents import LimitError, parse_json
from continuity.sources.cursors import Stamp
from continuity.sources.hosts.openclaw.entries import Window
from continuity.sources.hosts.openclaw.profile import SESSION_INDEX, TRACE_SUFFIX
from continuity.sources.parsing.json_lines import Record, read_source
from continuity.sources.reader import Preview, fields_of, text_of

# The upgrade to SQLite moves the index here, and leaves the archives of earlier resets where they were.
_MOVED_INDEXES = "session-sqlite-import-archive/*sessions.json.imported-*"


class Keys(NamedTuple):
    by_session: dict[str, str]
    entries: dict[str, Record]  # by key
    limit: str | None  # the one that kept an index from being read

    def window(self, path: Path, session_id: str, ancestors: tuple[str, ...]) -> Window:
        key = self.by_session.get(session_id) or _key_in_trace(path, session_id)
        parent_key = text_of(self.entries.get(key or "", {}).get("spawnedBy"))
        parent_id = text_of(self.entries.get(parent_key or "", {}).get("sessionId")) or session_id
        is_subagent = parent_key and ":subagent:" in (key or "")
        return Window(session_id, key, Window(parent_id, parent_key) if is_subagent else None, ancestors)

    def before(self, session_id: str) -> list[str]:
        """The earlier sessions of its key, latest first."""
        sessions = sessions_of(self.entries.get(self.by_session.get(session_id, ""), {}))
        return sessions[: sessions.index(session_id)][::-1] if session_id in sessions else []


def keys_in(folder: Path) -> Keys:
    indexes = [*sorted(folder.absolute().parent.glob(_MOVED_INDEXES)), folder / SESSION_INDEX]
    return _keys(tuple((path, Stamp.of(path)) for path in indexes if path.is_file()))


def sessions_of(entry: Record) -> list[str]:
    """Those of one key, oldest first."""
    formers = entry.get("usageFamilySessionIds")
    sessions = (*(formers if isinstance(formers, list) else ()), entry.get("sessionId"))
    return list(dict.fromkeys(filter(None, map(text_of, sessions))))


@lru_cache(maxsize=8)
def _keys(indexes: tuple[tuple[Path, Stamp], ...]) -> Keys:
    keys = Keys({}, {}, None)
    for path, _ in indexes:
        try:
            for key, entry in _index(path):
                keys.entries[key] = entry
                keys.by_session.update(dict.fromkeys(sessions_of(entry), key))
        except LimitError as error:
            keys = keys._replace(limit=str(error))
    return keys


def _index(path: Path) -> Iterator[tuple[str, Record]]:
    """Without it the sessions have no key yet, and are adopted once it can be read."""
    with suppress(OSError, JSONDecodeError):
        yield from ((key, fields_of(entry)) for key, entry in fields_of(parse_json(read_source(path))).items())


def _key_in_trace(path: Path, session_id: str) -> str | None:
    trace = path.with_name(path.name.partition(".jsonl")[0] + TRACE_SUFFIX)
    with suppress(OSError):
        own = (each for each in Preview(trace, trace).records if each.get("sessionId") == session_id)
        return next(filter(None, (text_of(each.get("sessionKey")) for each in own)), None)
    return None
