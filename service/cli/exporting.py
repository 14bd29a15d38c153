"""Writing the history out."""

import click

COMMANDS: tuple[click.Command, ...] = ()
