"""`sessions`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from continuity.cli.options import ReadRequest, mark_options, period_options
from continuity.cli.output import note, say, say_json
from continuity.cli.screen import say_wrapped, styled, width

if TYPE_CHECKING:
    from continuity.queries.audit.sessions import Session


@click.command()
@period_options
@click.option("--limit", type=click.IntRange(0), default=10, show_default=True, help="The latest so many; 0 for all.")
@click.option("--automated", is_flag=True, help="Also list the sessions that programs ran.")
@mark_options
def sessions(reading: ReadRequest, limit: int, **rest: Any) -> None:
    """List past work, what is still open, and how to resume it."""
    from continuity.queries.audit.session_history import heading
    from continuity.queries.wording import counted

    listed = reading.access.session_list(limit=limit or None, **rest, **reading.scope)
    if reading.as_json:
        say_json(listed.shown)
    elif not listed.shown:
        say("No sessions in that time." if rest["since"] or rest["until"] else "No sessions.")
    else:
        headings = reading.access.ask(lambda scope: [heading(scope, each) for each in listed.shown], **reading.scope)
        for number, session in enumerate(listed.shown):
            if number:
                say("")
            _say_session(session, headings[number])
    if listed.older:
        note(f"Left out: {counted(listed.older, 'older session')}; --limit 0 lists all.")
    if listed.automated:
        note(f"Left out: {counted(listed.automated, 'run')} by programs; --automated lists them.")


def _say_session(session: "Session", heading: str) -> None:
    from continuity.queries.audit.session_history import some_threads

    say_wrapped(f"{heading} [{session.mark}]", style=partial(styled, bold=True))
    say_wrapped(session.title, "  Title    ", most=2)
    say_wrapped(session.outcome, "  Outcome  ", most=3)
    for number, thread in enumerate(some_threads(session)):
        say_wrapped(thread, " " * 11 if number else "  Open     ", partial(styled, fg="yellow"), most=2)
    if session.resume_command is None:
        say_wrapped(session.session_id, "  Session  ")
        return
    # A shell reads on after `&&`, so that is the one place where the line can break and still be pasted.
    lead = "  Resume   "
    change, joint, command = session.resume_command.rpartition(" && ")
    if joint and len(lead + session.resume_command) > width():
        joint = " &&\n" + " " * len(lead)
    click.echo(styled(lead, dim=True) + styled(change + joint + command, fg="cyan"))
