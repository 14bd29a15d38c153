"""Giving back the little that matters."""

import click

COMMANDS: tuple[click.Command, ...] = ()
