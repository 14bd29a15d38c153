"""Taking in history from files."""

import click

COMMANDS: tuple[click.Command, ...] = ()
