"""Finding turns, and marking what has been replaced."""

import click

from continuity.cli.options import Reading, read_options
from continuity.cli.output import say, say_json


@click.command()
@click.argument("query")
@click.option("--limit", type=int, help="At most so many turns. Default: 10, or as many as fill --budget.")
@click.option("--budget", type=int, metavar="TOKENS", help="At most so many tokens.")
@read_options
def recall(reading: Reading, query: str, limit: int | None, budget: int | None) -> None:
    """Find past turns by their words and their meaning."""
    limit = 10 if limit is None and budget is None else limit
    found = reading.memory.recall(query, reading.project, reading.family, limit, budget, as_of=reading.as_of)
    if reading.as_json:
        say_json(found)
    else:
        say(found.text)


COMMANDS: tuple[click.Command, ...] = (recall,)
