"""`export`."""

import sys
from pathlib import Path

import click

from continuity.cli.options import json_option, open_memory, project_to_read
from continuity.cli.output import progress_bar, say, say_json


@click.command()
@click.argument("file", required=False)
@click.option("--project", metavar="NAME", help="Only this project. Default: the whole log.")
@click.option("--sigma", metavar="DIR", help="Write each segment's lattice in Sigma's format to this folder instead.")
@json_option
def export(file: str | None, project: str | None, sigma: str | None, as_json: bool) -> None:
    """Write the log as JSON lines for `import`, to FILE or else to stdout."""
    to_stdout = sigma is None and file in (None, "-")
    if sigma is not None and file is not None:
        raise click.UsageError("Give FILE or --sigma, not both.")
    if as_json and (to_stdout or sigma is not None):
        raise click.UsageError("--json needs a FILE to report on.")
    if to_stdout and sys.stdout.isatty():
        raise click.UsageError("Name a FILE to write, or redirect the output.")
    memory = open_memory()
    key = None if project is None else project_to_read(memory, project)
    if sigma is not None:
        say(f"Segments written to {sigma}: {memory._export_sigma(Path(sigma).expanduser(), project=key):,}")
        return
    with progress_bar("Exporting") as progress:
        if to_stdout:
            memory._export_to(sys.stdout.buffer, key, progress)
            return
        result = memory.export(file or "", project=key, progress=progress)
    if as_json:
        say_json(result)
    else:
        say(f"Exported {result.events:,} events to {result.path}. A later `forget` does not reach this file.")


COMMANDS = (export,)
