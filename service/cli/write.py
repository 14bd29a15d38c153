"""`save`, `split` and `entity`."""

import sys
from pathlib import Path

import click

from continuity.cli.options import (
    json_option,
    known_family,
    moment,
    open_memory,
    project_option,
    project_to_write,
)
from continuity.cli.output import say, say_json


@click.command()
@click.argument("file", default="-", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@project_option
@click.option("--family", metavar="KEY", help="The line of work whose active segment it closes off.")
@click.option("--id", "handoff_id", metavar="ID", help="Its identity. Default: the file's path, else its number.")
@click.option("--template", is_flag=True, help="Print the handoff template, and save nothing.")
@json_option
def save(
    file: Path, project: str | None, family: str | None, handoff_id: str | None, template: bool, as_json: bool
) -> None:
    """Save a Markdown handoff from FILE or stdin. An edited one becomes a new version."""
    from continuity.analysis.handoffs.parser import TEMPLATE
    from continuity.analysis.text.decoding import decode_text
    from continuity.analysis.text.documents import MAX_NOTE, read_file, read_whole
    from continuity.commands.handoffs import SaveHandoff, handoff_id_of
    from continuity.events.errors import ContinuityError

    if template:
        click.echo(TEMPLATE, nl=False)
        return
    piped = str(file) == "-"
    memory = open_memory()
    try:
        command = SaveHandoff.of(
            markdown=decode_text(read_whole(sys.stdin.buffer, MAX_NOTE) if piped else read_file(file, MAX_NOTE)),
            project=None if family and not project else project_to_write(memory, project),
            family=family and known_family(memory, family),
            handoff_id=handoff_id or (None if piped else handoff_id_of(file)),
            file_name=None if piped else file.name,
        )
    except (ContinuityError, ValueError) as error:
        raise ContinuityError(f"{'stdin' if piped else file}: {error}") from None
    saved = memory._save(command)
    if as_json:
        say_json(saved)
    else:
        outcome = "was already saved" if saved.duplicate else "saved"
        say(f"Handoff {saved.number}, version {saved.version}, {outcome} in {saved.project} [h{saved.position}]")


@click.command()
@click.argument("family")
@click.option("--reason", type=click.Choice(["reset", "idle", "daily"], case_sensitive=False), default="reset")
@json_option
def split(family: str, reason: str, as_json: bool) -> None:
    """Open a new segment in FAMILY, given by its key or by one of its session ids."""
    from continuity.commands.sessions import Split

    memory = open_memory()
    receipt = memory._acknowledge(Split.of(key=known_family(memory, family), reason=reason))
    if as_json:
        say_json(receipt)
    else:
        say(f"Opened segment {receipt.segment_key} in {receipt.family_key} ({reason}), at position {receipt.position}")


@click.command()
@click.argument("name", required=False)
@click.option("--clear", is_flag=True, help="Leave the project with no active entity.")
@project_option
@click.option("--as-of", metavar="MOMENT", help="Show it as of a log position or an ISO 8601 time.")
@json_option
def entity(name: str | None, clear: bool, project: str | None, as_of: str | None, as_json: bool) -> None:
    """Set the subject that restores lean towards. With no NAME, show it and the hottest concepts."""
    from continuity.commands.focus import ActivateEntity

    if (name and clear) or (as_of and (name or clear)):
        raise click.UsageError("Give only one of NAME, --clear and --as-of.")
    memory = open_memory()
    chosen = project_to_write(memory, project)
    if name or clear:
        memory._acknowledge(ActivateEntity.of(name=name, project=chosen))
    focus = memory.entity(chosen.key, as_of=moment(as_of))
    if as_json:
        say_json(focus)
    else:
        say(f"Project: {chosen.key}\nEntity: {focus.name or 'none'}\nHot: {', '.join(focus.hot_concepts) or 'nothing'}")


COMMANDS = (save, split, entity)
