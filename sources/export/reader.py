"""Reads another log's export: verbatim into an empty log, and through the ordinary commands into any other."""

from collections.abc import Iterator

from continuity.commands.maintenance.copy import copy_verbatim
from continuity.events.errors import ContinuityError, StoreError
from continuity.sources.export.format import SIGNATURE, ExportFile
from continuity.sources.reader import Counted, Found, Glance, Item, Preview, Reader, ResumePoint, Skipped, Source

_LINES_BETWEEN_CHECKPOINTS = 1_000


def _recognise(preview: Preview) -> Glance | None:
    # It goes before the other files of an import, so that it can find the log empty and its erasures stand first.
    return Glance(started_at=0) if preview.records and SIGNATURE in preview.records[0] else None


def _read(source: Source) -> Iterator[Item]:
    export = ExportFile(source.path)
    excluded = {project for project in export.projects if source.projects.excludes_keys([project])}
    is_whole = not (export.header.project or source.projects.named or excluded)
    if is_whole and copy_verbatim(source.log, export.header.salt, lambda: (record for _, record in export.records())):
        yield Counted(new=export.events, projects=export.projects)
    else:
        yield from _merge(source, export, excluded)


def _merge(source: Source, export: ExportFile, excluded: set[str]) -> Iterator[Item]:
    # Hooks load every reader, and never merge.
    from continuity.sources.export.merge import Merge
    from continuity.sources.export.merge_erasures import bodies_to_erase

    merge = Merge(export, source.log, source.projects.named)
    for number, event in export.decoded():
        try:
            if event.envelope.project not in excluded and (command := merge.command_for(event)):
                yield Found(command, f"line {number}")
        except StoreError:
            raise
        except ContinuityError as error:
            yield Skipped(f"line {number}", str(error))
        if number % _LINES_BETWEEN_CHECKPOINTS == 0:
            yield ResumePoint(export.offset)
    yield ResumePoint(export.offset)

    yield Counted(known=merge.known, projects=() if source.projects.named else export.projects - excluded)
    if excluded:
        yield Counted(note=f"left out {', '.join(sorted(excluded))}, by the setting excluded_projects")
    if count := len(merge.outdated):
        yield Counted(note=f"handoff versions left out, as later ones are held or were forgotten here: {count:,}")
    if bodies := bodies_to_erase(export, source.log, merge.twins.pairs):
        source.erase(bodies)
        yield Counted(note=f"events erased from here, as the exported log had forgotten them: {len(bodies):,}")


EXPORTS = Reader("export", _recognise, _read)
