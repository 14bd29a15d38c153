"""Analysis, and the lattices and overlays built from it."""

import click

COMMANDS: tuple[click.Command, ...] = ()
