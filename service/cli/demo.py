"""`demo`: a short tour, made of real commands on an invented history."""

import shlex
import tempfile
from pathlib import Path

import click

from continuity.cli.options import given_home
from continuity.cli.output import say

_HISTORY = Path(__file__).parents[1] / "demo_history"
_PROJECT = ("--project", "allotment")
_ROTA_SESSION = "84722fc3-4dde-5e39-bcef-3601747ed461"

_TOUR: tuple[tuple[str, tuple[str, ...]], ...] = (
    ("Import three Claude Code sessions and a handoff", ("import", "transcripts", "handoffs", *_PROJECT)),
    ("Start a new session: the latest work, though nobody wrote a handoff for it", ("restore", *_PROJECT)),
    ("Ask why", ("restore", "why a unique index and not a lock?", "--budget", "600", *_PROJECT)),
    ("Reset one line of work: same family, new segment", ("split", _ROTA_SESSION)),
    ("", ("segments", *_PROJECT)),
    ("Ask as of 5 March", ("restore", "days to answer an offer", "--as-of", "2026-03-05", *_PROJECT)),
    ("And now", ("recall", "days to answer an offer", "--limit", "2", *_PROJECT)),
    ("All of it can be rebuilt from the log", ("replay", "--check")),
)


@click.command()
@click.pass_context
def demo(context: click.Context) -> None:
    """Take a tour on an invented history. It uses the --home given, or else a temporary one."""
    home = given_home() or context.with_resource(tempfile.TemporaryDirectory(prefix="continuity-demo-"))
    for title, arguments in _TOUR:
        say(f"\n━━ {title}" if title else "")
        say(f"$ continuity {shlex.join(arguments)}")
        if arguments[0] == "import":
            arguments = ("import", *(str(_HISTORY / folder) for folder in arguments[1:3]), *arguments[3:])
        context.find_root().command.main(["--home", home, *arguments], "continuity", standalone_mode=False)


COMMANDS = (demo,)
