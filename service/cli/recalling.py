"""Finding turns, and marking what has been replaced."""

import click

COMMANDS: tuple[click.Command, ...] = ()
