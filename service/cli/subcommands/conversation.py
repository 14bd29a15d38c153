"""`turns`, `abandon` and `events`."""

import click

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip
from continuity.cli import completion
from continuity.cli.options import ReadRequest, as_of_option, json_option, mark_options, open_caught_up, open_memory
from continuity.cli.output import local_minute, say, say_json, say_table

_LINE_TOKENS = 25


@click.command()
@click.argument("family", shell_complete=completion.ids)
@click.option("--limit", type=click.IntRange(1), help="The last so many, or with --after the first.")
@click.option("--after", type=click.IntRange(0), metavar="POSITION", help="Only those past this position.")
@as_of_option
@json_option
def turns(family: str, limit: int | None, after: int | None, as_of: str | None, as_json: bool) -> None:
    """List FAMILY's turns since its last reset. JSON has them whole, with their items."""
    access = open_caught_up()
    access.require_family(family := access.whole_id(family))
    found = access.memory.turns(family, limit, after, as_of)
    if as_json:
        say_json(found)
        return
    rows = []
    for turn in found:
        said = one_line(turn.content) or " ".join(f"→ {tool.name}" for tool in turn.tools)
        rows.append((turn.mark, local_minute(turn.timestamp, access.zone), turn.role, clip(said, _LINE_TOKENS)))
    if rows:
        say_table(("mark", "time", "role", "text"), rows)
    else:
        say("No turns.")


@click.command()
@click.argument("mark")
@json_option
def abandon(mark: str, as_json: bool) -> None:
    """Take a turn out of its conversation. It stays in history."""
    receipt = open_memory().abandon(mark)
    if as_json:
        say_json(receipt)
    else:
        say(f"{mark} {'was already' if receipt.duplicate else 'is now'} out of {receipt.family_key}.")


@click.command()
@click.option("--after", type=click.IntRange(0), default=0, metavar="POSITION", help="Only those past this position.")
@click.option("--type", "types", metavar="TYPE", multiple=True, help="Only this type, and erasures. May be repeated.")
@click.option("--limit", type=click.IntRange(1), default=1_000, show_default=True, help="The first so many.")
@mark_options
def events(reading: ReadRequest, after: int, types: tuple[str, ...], limit: int) -> None:
    """Print events with their bodies, as JSON."""
    say_json(reading.memory.events(after, types or None, limit=limit, **reading.scope))


COMMANDS = (turns, abandon, events)
