"""The command group, and the one place where a fault becomes a line on stderr."""

import gc
import os
import sys

import click

from continuity.cli import demo
from continuity.cli.command_list import CommandList
from continuity.cli.completion import completion, paths
from continuity.cli.output import note
from continuity.cli.subcommands import (
    audit,
    conversation,
    forget,
    hosts,
    imports,
    lattice,
    maintain,
    project,
    read,
    rules,
    serve,
    sql,
    write,
)
from continuity.cli.subcommands.sessions import sessions
from continuity.cli.welcome import welcome
from continuity.events.errors import ContinuityError

_GROUPS = (
    imports,
    write,
    conversation,
    rules,
    project,
    read,
    lattice,
    audit,
    sql,
    forget,
    maintain,
    hosts,
    serve,
    demo,
)


@click.group(
    "continuity",
    cls=CommandList,
    commands=[sessions, completion, *(command for group in _GROUPS for command in group.COMMANDS)],
    epilog="`continuity COMMAND --help` explains a command.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.option(
    "--home",
    metavar="DIR",
    shell_complete=paths,
    help="The store's folder. Default: CONTINUITY_HOME, else the user data folder.",
)
@click.option("--owner", metavar="ID", help="Confine the command to one end user of a runtime.")
@click.version_option(package_name="agent-continuity")
def cli(home: str | None, owner: str | None) -> None:
    """Event-sourced memory for AI agents: record history, restore from it, ask as of any moment."""
    if click.get_current_context().invoked_subcommand is None:
        welcome()


def run() -> None:
    # Starting up and importing history make many objects and few cycles.
    gc.set_threshold(400_000)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        sys.exit(cli(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        _fail(f"{error.format_message()} See `{error.ctx.command_path if error.ctx else 'continuity'} --help`.", 2)
    except (ContinuityError, click.ClickException) as error:
        _fail(str(error), 1)
    except (click.Abort, KeyboardInterrupt):
        _fail("stopped; all that was acknowledged is kept", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    finally:
        gc.freeze()  # else the interpreter searches every object for cycles on its way out


def _fail(message: str, status: int) -> None:
    note(f"continuity: {' '.join(message.splitlines())}")
    sys.exit(status)
