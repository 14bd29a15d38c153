"""Forgetting, verifying and backing up."""

import click

COMMANDS: tuple[click.Command, ...] = ()
