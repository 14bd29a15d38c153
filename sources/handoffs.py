"""Handoffs in Markdown, whatever wrote them."""

import re
from collections.abc import Iterator

from continuity.analysis.handoffs.languages import names_a_handoff
from continuity.analysis.handoffs.parser import parse_handoff
from continuity.analysis.handoffs.splitter import split
from continuity.analysis.text.decoding import decode_text
from continuity.analysis.text.documents import MAX_NOTE, LimitError
from continuity.analysis.text.patterns import lazy_pattern
from continuity.commands.handoffs.save import SaveHandoff, handoff_id_of
from continuity.events.errors import ContinuityError
from continuity.sources.hosts.profile import profiles
from continuity.sources.parsing.json_lines import read_source
from continuity.sources.parsing.turn_builder import storable
from continuity.sources.reader import Found, Glance, Item, Preview, Reader, Source, time_of

_SUFFIXES = (".md", ".markdown", ".mdown")
_HEADING = lazy_pattern(r"^#{1,3} +\S", re.MULTILINE)
_TEMPLATE_HEADING = lazy_pattern(
    r"^## +(?:CONTEXT|WORK|DECISIONS|STATE|THREADS|FILES)\s*$", re.MULTILINE | re.IGNORECASE
)
_STANDING_DOCUMENTS = ("readme", "changelog", "contributing", "license", "agents", "memory", "template")


def _recognise(preview: Preview) -> Glance | None:
    path, text = preview.path, decode_text(preview.head)
    if not text.strip() or not _is_handoff(preview, text):
        return None
    written = time_of(parse_handoff(text, path.name).written)
    return Glance(written or int(path.stat().st_mtime * 1000), str(path.resolve().parent))


def _is_handoff(preview: Preview, text: str) -> bool:
    path, root = preview.path, preview.root
    title = text.lstrip().partition("\n")[0]
    reads_as_one = (title.startswith("#") and names_a_handoff(title)) or len(_TEMPLATE_HEADING.findall(text)) > 1
    if path.suffix.lower() not in _SUFFIXES:
        is_text = path.suffix.lower() in ("", ".txt") and "\0" not in text
        if path == root:
            return reads_as_one or (is_text and bool(_HEADING.search(text) or names_a_handoff(path.name)))
        return is_text and reads_as_one and "tool-results" not in path.parts
    if path == root:
        return True
    standing = (*_STANDING_DOCUMENTS, *(profile.instructions_name for profile in profiles()))
    if path.stem.lower() in standing or ".sigma" in path.parts:
        return False
    # A whole repository, or a tool's own folder, holds much Markdown that is no handoff.
    is_mixed = (root / ".git").exists() or any(profile.own_folder in path.parts for profile in profiles())
    if not is_mixed or reads_as_one or names_a_handoff(str(path.relative_to(root.parent))):
        return True
    return names_a_handoff(split(text.replace("\r\n", "\n")).title)  # it may follow front matter or a comment


def _read(source: Source) -> Iterator[Item]:
    try:
        markdown = read_source(source.path, MAX_NOTE)
    except LimitError as error:
        raise ContinuityError(f"{error} for a handoff; split it") from None
    yield Found(
        SaveHandoff.of(
            markdown=markdown if markdown.strip() == (kept := storable(markdown)) else kept,
            project=source.project,
            handoff_id=handoff_id_of(source.path),
            file_name=source.path.name,
            modified_at=time_of(source.path.stat().st_mtime * 1000),
        )
    )


HANDOFF_FILES = Reader("handoff", _recognise, _read)
