"""`replay`, `verify`, `backup` and `export`."""

import sys
from pathlib import Path

import click

from continuity.cli import completion
from continuity.cli.options import json_option, open_access, open_memory
from continuity.cli.output import progress_bar, say, say_json
from continuity.events.errors import ContinuityError


@click.command()
@click.argument("projector", required=False)
@click.option("--check", is_flag=True, help="Compare a fresh rebuild with what is there, and change nothing.")
@json_option
def replay(projector: str | None, check: bool, as_json: bool) -> None:
    """Rebuild every projection from the log, or one PROJECTOR's."""
    with progress_bar("Checking" if check else "Replaying") as progress:
        result = open_memory().replay(projector, check=check, progress=progress)
    if as_json:
        say_json(result)
    elif result.differences:
        say("\n".join(result.differences))
    else:
        outcome = "Match a fresh rebuild from" if check else "Rebuilt from"
        say(f"{outcome} {result.position:,} events: {', '.join(result.projectors)}")
    if result.differences:
        raise ContinuityError("the projections differ from the log; `continuity replay` rebuilds them")


@click.command()
@click.option("--head", metavar="HASH", help="A head hash printed earlier, which the log must still hold.")
@click.option("--repair", is_flag=True, help="Rebuild whatever differs from the events.")
@json_option
def verify(head: str | None, repair: bool, as_json: bool) -> None:
    """Check the hash chain, the bodies and the projections. It prints the head hash."""
    with progress_bar("Verifying") as progress:
        result = open_memory().verify(head, repair=repair, progress=progress)
    if as_json:
        say_json(result)
    elif result.ok:
        say(f"Sound: {result.events:,} events, their bodies and the projections.\nHead: {result.head}")
    if not result.ok:
        more = len(result.problems) - 1
        raise ContinuityError(result.problems[0] + (f" ({more:,} more; --json lists them)" if more else ""))


@click.command()
@click.argument("destination", shell_complete=completion.paths)
@json_option
def backup(destination: str, as_json: bool) -> None:
    """Copy the log while others write. DESTINATION becomes a home, or one file if it ends in .db."""
    with progress_bar("Copying") as progress:
        result = open_memory().backup(destination, progress=progress)
    if as_json:
        say_json(result)
    else:
        say(f"Copied {result.events:,} events to {result.path}\nHead: {result.head}")


@click.command()
@click.argument("file", required=False, shell_complete=completion.paths)
@click.option(
    "--project", metavar="NAME", shell_complete=completion.projects, help="Only this project. Default: the whole log."
)
@click.option(
    "--sigma",
    metavar="DIR",
    shell_complete=completion.paths,
    help="Write each segment's lattice in Sigma's format to this folder instead.",
)
@json_option
def export(file: str | None, project: str | None, sigma: str | None, as_json: bool) -> None:
    """Write the log as JSON lines for `import`. They go to FILE, or else to stdout."""
    to_stdout = sigma is None and file in (None, "-")
    if sigma is not None and file is not None:
        raise click.UsageError("Give FILE or --sigma, not both.")
    if as_json and (to_stdout or sigma is not None):
        raise click.UsageError("--json needs a FILE to report on.")
    if to_stdout and sys.stdout.isatty():
        raise click.UsageError("Name a FILE to write, or redirect the output.")
    access = open_access()
    key = None if project is None else access.project_to_read(project)
    if sigma is not None:
        say(f"Segments written to {sigma}: {access.export_sigma(Path(sigma).expanduser(), key):,}")
        return
    with progress_bar("Exporting") as progress:
        if to_stdout:
            access.export_to(sys.stdout.buffer, key, progress)
            return
        result = access.memory.export(file or "", project=key, progress=progress)
    if as_json:
        say_json(result)
    else:
        say(f"Exported {result.events:,} events to {result.path}. A later `forget` does not reach this file.")


COMMANDS = (replay, verify, backup, export)
