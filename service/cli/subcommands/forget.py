"""`forget`."""

import sys
from contextlib import nullcontext
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

import click

from continuity.analysis.text.cleaning import clean
from continuity.cli import completion
from continuity.cli.options import json_option, open_access, period_options
from continuity.cli.output import local_minute, note, say, say_json
from continuity.events.errors import ContinuityError

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess
    from continuity.api.forgetting.report import Forgetting

_TERMINAL = Path("CONIN$" if sys.platform == "win32" else "/dev/tty")
_OUT_OF_REACH = "The host's own transcripts, your source files, and earlier backups and exports still hold it."
_SHARED_LOG = " So may PostgreSQL's WAL and backups, and a log.db from before the move to it."
_PENDING = (
    "Erasure is pending: no query can return the text, but the disk still holds old pages, as it does while another "
    "program is reading the store. It finishes the next time that the store is opened."
)


@click.command()
@click.option("--text", metavar="TEXT", help="Remove each match, in any letter case. '-' reads TEXT from stdin.")
@click.option("--secrets", is_flag=True, help="Redact each secret that today's scrubber finds in what is stored.")
@click.option("--turn", metavar="ID", help="A turn, by its id or its mark (t812).")
@click.option("--handoff", metavar="ID", help="A handoff in all its versions, by its id or its mark (h40).")
@click.option("--rule", metavar="MARK", help="A pinned rule, by its mark (r7).")
@click.option(
    "--session", "session_id", metavar="ID", shell_complete=completion.ids, help="A runtime session, by its whole id."
)
@click.option(
    "--family", metavar="KEY", shell_complete=completion.ids, help="One line of work, by its whole key or session id."
)
@click.option(
    "--project", metavar="NAME", shell_complete=completion.projects, help="One project. Without it, all are covered."
)
@click.option("--everything", is_flag=True, help="All of the data of the owner that `continuity --owner` names.")
@period_options
@click.option("--dry-run", is_flag=True, help="Show the preview, and erase nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
def forget(
    text: str | None,
    family: str | None,
    project: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    **rest: str | bool | None,
) -> None:
    """Erase for good what fits all the options given. Everything derived from it goes too."""
    access = open_access()
    access.take_in_spool()  # a family or a project may be known from there alone
    phrase = _read_text() if text == "-" else text
    if family:
        access.require_family(family)
    project = project and access.project_to_read(project)

    def confirm(preview: "Forgetting") -> bool:
        if not preview.is_empty:
            (say if dry_run and not as_json else note)(_describe(preview, access.zone))
        return not dry_run and (yes or preview.is_empty or _ask(stdin_is_spent=text == "-"))

    result = access.forget(confirm, text=phrase, family=family, project=project, **rest)
    if as_json:
        say_json(result)
    elif result.is_empty:
        say("Nothing matches.")
    elif result.position:
        say(f"Forgot {_counts(result)}, at position {result.position}.")
    if result.is_empty and isinstance(session := rest["session_id"], str):
        _warn_of_prefix(access, session)
    if result.position:
        note(_OUT_OF_REACH + (_SHARED_LOG if access.settings.log_url else ""))
    if result.kept_keys:
        note(f"Keys are permanent, and these hold the text: {', '.join(result.kept_keys[:10])}")
    if result.pending:
        note(_PENDING)
    if not (result.position or result.is_empty or dry_run):
        raise ContinuityError("nothing was forgotten; answer y, or give --yes")


def _warn_of_prefix(access: "DoorAccess", typed: str) -> None:
    """Reads take the start of an id, so that a person could think the session gone."""
    if remedy := access.ask(lambda scope: scope.names.remedy_for_prefix(clean(typed))):
        note(f"No session is called {typed!r}; {remedy}")


def _read_text() -> str:
    from continuity.analysis.text.decoding import decode_text
    from continuity.analysis.text.documents import MAX_SETTINGS, LimitError, read_whole

    if sys.stdin.isatty():
        return str(click.prompt("Text to forget (not shown)", hide_input=True, err=True))
    try:
        return decode_text(read_whole(sys.stdin.buffer, MAX_SETTINGS))
    except LimitError as error:
        raise ContinuityError(f"stdin is {error}; give a shorter text to forget") from None


def _ask(*, stdin_is_spent: bool) -> bool:
    if stdin_is_spent and not sys.stderr.isatty():
        raise ContinuityError("nothing was forgotten: stdin held the text, and there is no terminal to ask; give --yes")
    click.echo("Erase this? It cannot be undone. [y/N] ", err=True, nl=False)
    with _TERMINAL.open() if stdin_is_spent else nullcontext(sys.stdin) as source:
        answer = source.readline()
        if not source.isatty():
            note("")
    return answer.strip().lower() in ("y", "yes")


def _describe(preview: "Forgetting", zone: tzinfo) -> str:
    lines = [f"To forget: {_counts(preview)}, in {', '.join(preview.projects) or 'no project'}."]
    lines += [f"  {each.mark:<8} {local_minute(each.timestamp, zone)}  {each.text}" for each in preview.excerpts]
    if preview.turns + preview.handoffs > len(preview.excerpts):
        lines.append(f"  and {preview.turns + preview.handoffs - len(preview.excerpts):,} more")
    return "\n".join(lines)


def _counts(result: "Forgetting") -> str:
    counts = (("turn", result.turns), ("handoff", result.handoffs), ("other record", result.others))
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts if count)


COMMANDS = (forget,)
