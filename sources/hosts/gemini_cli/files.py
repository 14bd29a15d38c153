"""Gemini CLI's session files: whose session each is, and where it ran. Older versions wrote one JSON document."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from continuity.analysis.text.documents import MAX_SETTINGS, parse_json
from continuity.commands.identity import Session
from continuity.sources.hosts.gemini_cli.messages import Messages
from continuity.sources.hosts.gemini_cli.profile import HOST, short_id_in
from continuity.sources.parsing.databases import Bookmark, parsed
from continuity.sources.parsing.json_lines import Record, read_source
from continuity.sources.parsing.transcripts import read_transcript
from continuity.sources.reader import Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of


def _header_of(preview: Preview) -> Record | None:
    """A prompt that is typed while a resume is still loading lands in a second file, which has no header."""
    if _is_document(preview.path):
        is_likely = b'"projectHash"' in preview.head or preview.path.parent.name == "chats"
        return _first_header([_document(preview.path)]) if is_likely else None
    previews = [preview]
    if preview.path.parent.name == "chats" and preview.path.name.startswith("session-"):
        namesakes = (path for path in preview.path.parent.glob("session-*.jsonl") if path != preview.path)
        previews += [
            Preview(path, path) for path in sorted(namesakes) if short_id_in(path) == short_id_in(preview.path)
        ]
    return _first_header(record for each in previews for record in each.records)


def _is_document(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _first_header(records: Iterable[Record]) -> Record | None:
    return next((each for each in records if text_of(each.get("sessionId")) and "projectHash" in each), None)


def _document(path: Path) -> Record:
    try:
        return fields_of(parse_json(read_source(path)))
    except ValueError as error:
        raise OSError(f"it is not valid JSON ({error})") from None


def _directory(path: Path, project_hash: object) -> str | None:
    """It is noted beside the folder `chats`. Old ones left only its hash, which `projects.json` may resolve."""
    project = next((folder.parent for folder in path.absolute().parents[:2] if folder.name == "chats"), None)
    if project is None:
        return None
    with suppress(OSError, ValueError):
        return text_of(read_source(project / ".project_root", MAX_SETTINGS).strip())
    with suppress(OSError, ValueError):
        known = fields_of(_document(project.parent.parent / "projects.json").get("projects"))
        return next((each for each in known if sha256(each.encode()).hexdigest() == project_hash), None)
    return None


def _recognise(preview: Preview) -> Glance | None:
    if (header := _header_of(preview)) is None:
        return None
    first = preview.records[0] if preview.records else header
    started_at = time_of(first.get("startTime") or first.get("timestamp"))
    return Glance(started_at, _directory(preview.path, header.get("projectHash")))


def _read(source: Source) -> Iterator[Item]:
    header, folder = _header_of(source.preview) or {}, source.path.absolute().parent
    agent = text_of(header.get("sessionId")) if header.get("kind") == "subagent" else None
    session_id = folder.name if agent and folder.parent.name == "chats" else header.get("sessionId")
    session = Session.of(id=session_id, project=source.project, host=HOST, directory=source.glance.directory)
    if not _is_document(source.path):
        return read_transcript(source, lambda _, state: Messages(state, session, agent))
    messages = header["messages"] if isinstance(header.get("messages"), list) else []
    records = ((f"message {number}", fields_of(each)) for number, each in enumerate(messages, 1))
    return (item for item in parsed(Messages(None, session, agent), records) if not isinstance(item, Bookmark))


GEMINI_CLI = Reader(HOST, _recognise, _read)
