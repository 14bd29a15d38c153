"""`import` and `record`."""

import io
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from continuity.cli import completion
from continuity.cli.options import json_option, open_access
from continuity.cli.output import note, progress_bar, say, say_json
from continuity.events.hosts import host_titles

if TYPE_CHECKING:
    from continuity.sources.report import ImportReport


@click.command("import")
@click.argument("paths", nargs=-1, metavar="[PATH]...", shell_complete=completion.paths)
@click.option("--project", metavar="NAME", help="Put it all in this project. Default: where the work was done.")
@click.option("--analyze/--no-analyze", default=True, help="Embed and score it afterwards, or leave that for later.")
@json_option
def import_(paths: tuple[str, ...], project: str | None, analyze: bool, as_json: bool) -> None:
    """Import transcripts and handoffs from files and folders. With no PATH, all that hosts keep on this machine."""
    from continuity.api.writing.import_projector import followed

    access = open_access()
    named = None if project is None else access.project_named(project).key
    with progress_bar("Importing", "B") as bar, followed(access.home, bar) as advance:
        report = access.memory.import_paths(paths or None, named, analyze=False, progress=advance)
    for line in (*report.warnings, *report.errors):
        note(line)
    if as_json:
        say_json(report)
    else:
        say(_summary(report) if report.formats else _nothing_found(paths, report))
    if analyze:
        with progress_bar("Analysing") as advance:
            warnings = access.analyze_imported(advance)
        for line in warnings:
            note(line)
    if report.errors:
        sys.exit(1)


@click.command()
@click.option("--project", metavar="NAME", help="For lines that name none. Default: the family's, else 'default'.")
@click.option("--json", "as_json", is_flag=True, help="Print a receipt for each turn, as a line of JSON.")
def record(project: str | None, as_json: bool) -> None:
    """Record turns from stdin. Each is a JSON line with the fields of record_turn: session_id, role, content."""
    from continuity.analysis.text.cleaning import printable_json
    from continuity.events.errors import ContinuityError

    access = open_access()
    access.refuse_excluded(Path.cwd())
    named = None if project is None else access.project_named(project).key
    counts = Counter[str]()
    for number, outcome in access.record_lines(cast(io.BufferedReader, sys.stdin.buffer), named):
        if isinstance(outcome, ContinuityError):
            note(f"stdin, line {number}: {outcome}")
            counts["skipped"] += 1
            continue
        counts["known" if outcome.duplicate else "new"] += 1
        if as_json:
            click.echo(printable_json(outcome.model_dump_json()))
    if not as_json:
        say(f"Turns: {counts['new']:,} new, {counts['known']:,} known, {counts['skipped']:,} skipped.")
    if counts["skipped"]:
        sys.exit(1)


def _summary(report: "ImportReport") -> str:
    files = [f"{count:,} {name}" for name, count in report.formats.items()]
    files += [f"{report.ignored_files:,} ignored"] if report.ignored_files else []
    mended = f"Mended what an earlier version misread: {report.added:,} added, {report.corrected:,} corrected."
    return "\n".join(
        (
            f"Projects: {len(report.projects)}",
            *(f"  {key}" for key in report.projects),
            f"Files: {', '.join(files)}.",
            f"Records: {report.new:,} new, {report.known:,} known, {report.skipped:,} skipped.",
            *([mended] if report.added or report.corrected else []),
        )
    )


def _nothing_found(paths: tuple[str, ...], report: "ImportReport") -> str:
    if not paths:
        return f"Found no history of {host_titles()} on this machine; name a file or a folder."
    return f"Found nothing to import; files ignored as empty, excluded or of no known format: {report.ignored_files:,}."


COMMANDS = (import_, record)
