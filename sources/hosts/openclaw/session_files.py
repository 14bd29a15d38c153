"""OpenClaw's session files, until it moved to SQLite: pi's format, with the resets in the files' names."""

import glob
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from continuity.analysis.text.patterns import lazy_pattern
from continuity.commands.identity import KEYLESS, Session
from continuity.commands.sessions import Split
from continuity.commands.state import SessionHead
from continuity.events.log import Selection
from continuity.events.times import MINUTE
from continuity.events.types import TurnRecorded
from continuity.sources.hosts.openclaw.entries import WindowEntries
from continuity.sources.hosts.openclaw.keys import Keys, keys_in
from continuity.sources.hosts.openclaw.profile import HOST, SESSION_INDEX
from continuity.sources.hosts.openclaw.text import inbound_of
from continuity.sources.hosts.pi.reader import VERSION, ancestors_of, glance_at, header_of, keys_of, sender_of
from continuity.sources.mending.earlier_turns import is_from_before
from continuity.sources.mending.moves import was_moved
from continuity.sources.parsing.blocks import content_text
from continuity.sources.parsing.json_lines import Record, records_of
from continuity.sources.parsing.transcripts import read_transcript
from continuity.sources.reader import Counted, Found, Glance, Item, Preview, Reader, Source, fields_of, time_of

_RESET_ARCHIVE = lazy_pattern(r"\.jsonl\.reset\.(\d{4}-\d\d-\d\dT\d\d)[-:](\d\d)[-:](\d\d(?:\.\d{3})?)")
_BARE_RESET = b"A new session was started via /new or /reset"
_KEYS_ARE_READ = 2  # the first version of this reader that guessed no key


def _recognise(preview: Preview) -> Glance | None:
    path = preview.path.absolute()
    is_openclaw = (
        (path.parent / SESSION_INDEX).exists()
        or path.match("agents/*/sessions/*")
        or any(part in path.name for part in (".jsonl.reset.", ".jsonl.deleted."))
        or any(str(record.get("customType")).startswith(HOST) for record in preview.records)
    )
    if glance := glance_at(preview):
        return glance if is_openclaw or any(map(_names_a_sender, preview.records)) else None
    return _glance_without_header(preview) if is_openclaw else None


def _glance_without_header(preview: Preview) -> Glance | None:
    """A reset can archive a file in the middle of a reply. The host then writes on in a new one of the old name."""
    first = next((each for each in preview.records if each.get("type") == "message" and "parentId" in each), None)
    if first is None:
        return None
    archives = (glance_at(Preview(path, path)) for path in _archives(preview.path.parent, _session_id(preview)))
    return Glance(time_of(first.get("timestamp")), next((each.directory for each in archives if each), None))


def _names_a_sender(entry: Record) -> bool:
    """A message from a channel gives a file away, wherever it has been copied to."""
    message = fields_of(entry.get("message"))
    if message.get("role") != "user":
        return False
    with suppress(ValueError):
        return bool(sender_of(message) or inbound_of(content_text(message.get("content"))).speaker)
    return False


def _session_id(preview: Preview) -> str:
    header = header_of(preview)
    return str(header["id"]) if header else re.split(r"-topic-|\.jsonl", preview.path.name)[0]


def _read(source: Source) -> Iterator[Item]:
    keys = keys_in(source.path.parent)
    if keys.limit:
        yield Counted(note=f"read without its key, since {SESSION_INDEX} cannot be read ({keys.limit})")
    window = keys.window(source.path, _session_id(source.preview), ancestors_of(source.preview))
    session = window.session(source, source.glance.directory)
    if not source.knows_session(session.id):
        if _follows_reset(source, keys, session):
            at = source.glance.started_at
            yield Found(Split.of(session=session, reason="reset", timestamp=at, request_id="start"))
    elif not (window.spawned_by or source.resume) and (family := _wrong_family(source, session)):
        # The family that is named after the session may be the wrong one.
        session = session.model_copy(update={"key": session.key or f"{KEYLESS}{session.id}:alone", "leaves": family})
    yield from read_transcript(source, lambda source, state: WindowEntries(source, state, window, session))


def _follows_reset(source: Source, keys: Keys, session: Session) -> bool:
    """An expiry archives a session just as a reset does, and is left for the clock to record.

    But the host looks for an expiry only when a message comes, which begins the next session at once.
    """
    last_at, began = source.last_activity(session), source.glance.started_at
    if last_at is None or began is None:
        return False
    if _BARE_RESET in source.preview.head:
        return True
    for earlier in keys.before(session.id):
        if ended := max(filter(None, map(_archived_at, _archives(source.path.parent, earlier))), default=None):
            return began - ended > MINUTE or not source.lifecycle.split_due(last_at, began)
        if source.knows_session(earlier):  # else it was reset again before its first message, and has no file
            break
    return False


def _wrong_family(source: Source, session: Session) -> str | None:
    """Where an earlier reader put the session, if that may be another chat. It joined archives by their times."""
    turns = [TurnRecorded.type]
    first = next((each.envelope for each in source.log.read(Selection(turns, session=session.id), 1)), None)
    if first is None or not is_from_before(first, _KEYS_ARE_READ):
        return None
    family = source.state.family_key(first.family or "")
    if was_moved(source.log, first):
        return family
    if family == f"{KEYLESS}{session.id}":  # its key would adopt all who are in there
        sharers = (each.session != session.id for each, _ in source.log.scan(Selection(turns, families=(family,))))
        return family if session.key and any(sharers) else None
    if session.key or family.startswith(KEYLESS):
        return None if family == source.state.family_key(session.key or "") else family
    # The index named every session that was read before its reset.
    archived_at, head = _archived_at(source.path), source.state.get(SessionHead, session.id)
    is_guess = archived_at is not None and (first.recorded_at > archived_at or family != first.family)
    return family if head and is_guess else None


def _archives(folder: Path, session_id: str) -> list[Path]:
    name = glob.escape(session_id.replace("/", "_"))
    return sorted((*folder.glob(f"{name}.jsonl.reset.*"), *folder.glob(f"{name}-topic-*.jsonl.reset.*")))


def _archived_at(path: Path) -> int | None:
    stamp = _RESET_ARCHIVE.search(path.name)
    return time_of(f"{':'.join(stamp.groups())}Z") if stamp else None


def _record_keys(source: Source) -> Iterator[str]:
    return keys_of(_session_id(source.preview), (record for record, _ in records_of(source.path)))


OPENCLAW = Reader(HOST, _recognise, _read, VERSION, _record_keys)
