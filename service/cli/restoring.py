"""`restore`."""

from pathlib import Path
from typing import Literal

import click

from continuity.cli.options import Reading, read_options


@click.command()
@click.argument("message", nargs=-1)
@click.option(
    "--budget", type=click.IntRange(1), help="At most so many tokens. Default: 3,000, or no limit with --full."
)
@click.option("--full", is_flag=True, help="Load every handoff.")
@click.option("--after", type=click.Choice(["compaction"]), help="Give the family's own working state.")
@click.option("--branch", metavar="NAME", help="Lead with this branch's work. Default: the working directory's.")
@read_options
def restore(
    reading: Reading,
    message: tuple[str, ...],
    budget: int | None,
    full: bool,
    after: Literal["compaction"] | None,
    branch: str | None,
) -> None:
    """Print what an agent needs to go on: what matches MESSAGE, or else the latest work."""
    from continuity.commands.projects import branch_of

    if branch is None and reading.project and not message:
        branch = branch_of(Path.cwd())
    reading.say(
        reading.memory.restore(" ".join(message), budget=budget, full=full, after=after, branch=branch, **reading.scope)
    )


COMMANDS = (restore,)
