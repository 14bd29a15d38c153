"""`replay`."""

import click

from continuity.cli.options import json_option, open_memory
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


COMMANDS = (replay,)
