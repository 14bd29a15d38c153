"""`restore`."""

from pathlib import Path
from typing import Literal

import click

from continuity.cli.options import ReadRequest, read_options
from continuity.cli.recall import say_signals


@click.command()
@click.argument("message", nargs=-1)
@click.option(
    "--budget", type=click.IntRange(1), help="At most so many tokens. Default: 3,000, or no limit with --full."
)
@click.option("--full", is_flag=True, help="Load every handoff.")
@click.option("--after", type=click.Choice(["compaction"]), help="Give the family's own working state.")
@click.option("--branch", metavar="NAME", help="Lead with this branch's work. Default: the working directory's.")
@click.option("--explain", is_flag=True, help="Also show what the score of each match for MESSAGE is made of.")
@read_options
def restore(
    reading: ReadRequest,
    message: tuple[str, ...],
    budget: int | None,
    full: bool,
    after: Literal["compaction"] | None,
    branch: str | None,
    explain: bool,
) -> None:
    """Print what an agent needs to go on: what matches MESSAGE, or else the latest work."""
    from continuity.commands.projects.git import branch_of

    if branch is None and reading.project and not message:
        branch = branch_of(Path.cwd())
    text = " ".join(message)
    restored = reading.memory.restore(text, budget=budget, full=full, after=after, branch=branch, **reading.scope)
    reading.say(restored)
    if explain and text and not reading.as_json:
        weighed = reading.memory._explain(text, **reading.scope)
        say_signals((mark, *weighed[mark]) for mark in weighed if mark in restored.marks)


COMMANDS = (restore,)
