"""A `.sigma` folder's files: lattices of both versions, overlays, recaps and state."""

import re
from collections.abc import Iterator
from json import JSONDecodeError
from pathlib import Path

from continuity.analysis.scoring.overlays import OVERLAYS, Overlay
from continuity.analysis.text.cleaning import clean
from continuity.analysis.text.decoding import decode_text
from continuity.analysis.text.documents import MAX_NOTE, MAX_VALUES, LimitError, count_values, parse_json
from continuity.analysis.text.patterns import lazy_pattern
from continuity.commands.identity import Session
from continuity.commands.sessions import ChangeSession, RecordCompaction
from continuity.commands.sigma import ImportCompression
from continuity.commands.state import SessionHead
from continuity.events.errors import ContinuityError
from continuity.sources.parsing.json_lines import Record, read_source
from continuity.sources.reader import Found, Glance, Item, Preview, Reader, Skipped, Source, fields_of, text_of, time_of
from continuity.sources.sigma.session import SigmaSession, entries_of, turn_key

_LATTICE, _STATE, _RECAP = ".lattice.json", ".state.json", ".recap.txt"
_OVERLAY_OF_FOLDER = {overlay.folder: overlay for overlay in OVERLAYS}
_RECAP_HEADING = lazy_pattern(r"\ACOMPRESSED CONVERSATION RECAP.*\n(?:.+\n)*+\n")


def _recognise(preview: Preview) -> Glance | None:
    """State and recaps have no time here, so they come after the turns that they speak of."""
    path = preview.path.absolute()
    is_overlay = path.suffix in (".yaml", ".yml") and path.parent.name in _OVERLAY_OF_FOLDER
    folder = path.parent.parent.parent if is_overlay else path.parent
    directory = str(folder.parent if folder.name == ".sigma" else folder)
    if (
        is_overlay
        or path.name.endswith(_LATTICE)
        or (path.suffix == ".json" and b'"conversation_turn"' in preview.head)
    ):
        return Glance(int(path.stat().st_mtime * 1000), directory)
    is_state = path.name.endswith(_STATE) and re.search(r'"(?:anchor_id|oldSessionId)"', decode_text(preview.head))
    return Glance(None, directory) if is_state or path.name.endswith(_RECAP) else None


def _read(source: Source) -> Iterator[Item]:
    name = source.path.name
    if name.endswith(_STATE):
        return _read_state(source)
    if name.endswith(_RECAP):
        return _read_recap(source)
    return _read_lattice(source) if name.endswith(".json") else _read_overlay(source)


def _read_lattice(source: Source) -> Iterator[Item]:
    lattice = _document(source.path)
    if not isinstance(lattice.get("nodes"), list):
        raise ContinuityError("it has no list of nodes, so it is not a lattice")
    if lattice.get("format_version", 1) not in (1, 2):
        raise ContinuityError(f"its format_version is {lattice['format_version']!r:.20}; versions 1 and 2 can be read")
    stem = source.path.name.removesuffix(_LATTICE).removesuffix(".json")
    metadata = fields_of(lattice.get("metadata"))
    session = _session(source, metadata, stem)
    siblings = _Siblings(source, lattice)
    yield from SigmaSession(session, lattice, siblings.overlays(source.path.parent / "overlays", stem)).items()
    yield from siblings.faults

    recap = source.path.with_name(stem + _RECAP)
    summary = _recap_text(recap) if _in_folder(source) and recap.is_file() else None
    original, compressed = metadata.get("original_turn_count"), metadata.get("compressed_turn_count")
    if summary or original != compressed or metadata.get("compression_ratio", 1) != 1:
        count = len(lattice["nodes"])
        at = time_of(metadata.get("created_at"))
        compression = ImportCompression.of(
            session=session,
            source_key=f"sigma-compression:{session.id}\n{at}",
            timestamp=at,
            summary=summary,
            original_turn_count=original or count,
            compressed_turn_count=count if compressed is None else compressed,
            compression_ratio=metadata.get("compression_ratio") or 1,
        )
        yield Found(compression, "metadata")


def _read_overlay(source: Source) -> Iterator[Item]:
    """Within a folder, the first file of a session that has something new brings the whole session."""
    path, document = source.path.absolute(), _document(source.path)
    if not isinstance(document.get("turns"), list):
        raise ContinuityError("it has no list of turns, so it is not an overlay")
    session = _session(source, document, path.stem)
    ids = [fields_of(turn).get("turn_id") for turn in entries_of(document["turns"])]
    if _in_folder(source) and all(source.knows(turn_key(session.id, turn_id)) for turn_id in ids):
        return
    siblings = _Siblings(source, document)
    lattice = siblings.read(path.parent.parent.parent / (path.stem + _LATTICE))
    yield from SigmaSession(
        session,
        lattice,
        siblings.overlays(path.parent.parent, path.stem) | {_OVERLAY_OF_FOLDER[path.parent.name]: document},
    ).items()
    yield from siblings.faults


def _read_state(source: Source) -> Iterator[Item]:
    """The anchor becomes the family's key, and each runtime id that it has had leads to it."""
    state = _document(source.path)
    anchor = text_of(state.get("anchor_id")) or text_of(state.get("oldSessionId"))
    if anchor is None:
        yield Skipped("", "it names no session")
        return
    anchor = clean(anchor)
    history = [fields_of(entry).get("sdk_session") for entry in entries_of(state.get("compression_history"))]
    named = (anchor, *history, state.get("current_session"), state.get("newSessionId"))
    # The ids join the segment of the session's turns. If those are still to come, it must open before them.
    at = time_of(state.get("last_updated" if source.knows_session(anchor) else "created_at") or state.get("timestamp"))
    for session_id in dict.fromkeys(filter(None, map(text_of, named))):
        head = source.state.get(SessionHead, clean(session_id))
        if head and source.state.family_key(head.family) == anchor:
            continue
        session = Session.of(id=session_id, key=anchor, project=source.project, host="sigma")
        yield Found(ChangeSession.of(session=session, timestamp=at, request_id="sigma"))


def _read_recap(source: Source) -> Iterator[Item]:
    stem = source.path.name.removesuffix(_RECAP)
    came_with_lattice = _in_folder(source) and source.path.with_name(stem + _LATTICE).is_file()
    if not came_with_lattice and (summary := _recap_text(source.path)):
        key = f"sigma-recap:{stem}\n{source.state.digest(summary)}"
        at = int(source.path.stat().st_mtime * 1000)
        yield Found(
            RecordCompaction.of(session=_session(source, {}, stem), summary=summary, source_key=key, timestamp=at)
        )


def _session(source: Source, fields: Record, stem: str) -> Session:
    return Session.of(id=text_of(fields.get("session_id")) or stem, project=source.project, host="sigma")


def _in_folder(source: Source) -> bool:
    """A file that is named by itself is read by itself."""
    return source.preview.root != source.path


class _Siblings:
    """The other files of a session. They are held at once, so they share one document's limit with the first."""

    def __init__(self, source: Source, first: Record) -> None:
        self.faults: list[Skipped] = []
        self._source = source
        self._values = count_values(first)

    def overlays(self, folder: Path, stem: str) -> dict[Overlay, Record]:
        return {overlay: self.read(folder / overlay.folder / f"{stem}.yaml") for overlay in OVERLAYS}

    def read(self, path: Path) -> Record:
        """A sibling that cannot be read is reported when its own turn comes."""
        source, path = self._source, path.absolute()
        asked_for = _in_folder(source) and path.is_relative_to(source.preview.root.absolute())
        if not asked_for or path == source.path.absolute() or self.faults:
            return {}
        try:
            document = _document(path)
        except (OSError, ContinuityError, LimitError):
            return {}
        self._values += count_values(document)
        if self._values <= MAX_VALUES:
            return document
        limit = f"over the limit of {MAX_VALUES:,} values"
        self.faults.append(Skipped("", f"read without some of its session's files, which together are {limit}"))
        return {}


def _document(path: Path) -> Record:
    import yaml

    from continuity.sources.parsing.yaml_document import parse_yaml

    text, is_json = read_source(path), path.suffix == ".json"
    try:
        return fields_of(parse_json(text) if is_json else parse_yaml(text))
    except (JSONDecodeError, yaml.YAMLError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else getattr(error, "lineno", None)
        where = f" at line {line}" if line else ""
        raise ContinuityError(f"not valid {'JSON' if is_json else 'YAML'}{where}; was it cut short?") from None


def _recap_text(path: Path) -> str:
    return _RECAP_HEADING.sub("", read_source(path, MAX_NOTE)).strip()


SIGMA = Reader("sigma", _recognise, _read)
