"""`project merge`."""

import click

from continuity.cli.options import json_option, open_caught_up
from continuity.cli.output import say, say_json


@click.group()
def project() -> None:
    """Join projects."""


@project.command()
@click.argument("old")
@click.argument("new")
@json_option
def merge(old: str, new: str, as_json: bool) -> None:
    """Make OLD a part of NEW, for good. Give each by its key, short name or folder, even one that is gone."""
    merged = open_caught_up().merge_projects(old, new)
    if as_json:
        say_json(merged)
    elif merged.duplicate:
        say(f"{old} and {new} are one project already: {merged.project}")
    else:
        say(f"Merged {old} into {merged.project}, at position {merged.position}")


COMMANDS = (project,)
