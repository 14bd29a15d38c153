"""`save`, `split`, `entity` and `supersede`."""

import sys
from pathlib import Path
from typing import Literal

import click

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip
from continuity.cli import completion
from continuity.cli.options import (
    as_of_option,
    json_option,
    open_access,
    open_memory,
    project_option,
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
    from continuity.commands.handoffs.save import handoff_id_of
    from continuity.events.errors import ContinuityError, StoreError

    if template:
        click.echo(TEMPLATE, nl=False)
        return
    piped = str(file) == "-"
    access = open_access()
    if family:
        access.require_family(family)
    try:
        for folder in (Path.cwd(), file.resolve().parent):
            access.refuse_excluded(folder)
        saved = access.save_handoff(
            None if family and not project else access.project_to_write(project),
            family,
            markdown=decode_text(read_whole(sys.stdin.buffer, MAX_NOTE) if piped else read_file(file, MAX_NOTE)),
            handoff_id=handoff_id or (None if piped else handoff_id_of(file)),
            file_name=None if piped else file.name,
        )
    except StoreError:
        raise
    except (ContinuityError, ValueError) as error:
        raise ContinuityError(f"{'stdin' if piped else file}: {error}") from None
    if as_json:
        say_json(saved)
    else:
        outcome = "was already saved" if saved.duplicate else "saved"
        say(f"Handoff {saved.number}, version {saved.version}, {outcome} in {saved.project} [h{saved.position}]")


@click.command()
@click.argument("family", shell_complete=completion.ids)
@click.option("--reason", type=click.Choice(["reset", "idle", "daily"], case_sensitive=False), default="reset")
@json_option
def split(family: str, reason: Literal["reset", "idle", "daily"], as_json: bool) -> None:
    """Open a new segment in FAMILY. Give its whole key, or one of its session ids."""
    access = open_access()
    receipt = access.memory.split(access.require_family(family), reason)
    if as_json:
        say_json(receipt)
    else:
        say(f"Opened segment {receipt.segment_key} in {receipt.family_key} ({reason}), at position {receipt.position}")


@click.command()
@click.argument("name", required=False)
@click.option("--clear", is_flag=True, help="Leave the project with no active entity.")
@project_option
@as_of_option
@json_option
def entity(name: str | None, clear: bool, project: str | None, as_of: str | None, as_json: bool) -> None:
    """Set the subject that restores lean towards. With no NAME, show it, the hot concepts and the counter."""
    if (name and clear) or (as_of and (name or clear)):
        raise click.UsageError("Give only one of NAME, --clear and --as-of.")
    access = open_access()
    if name or clear:
        chosen = access.project_to_write(project)
        access.set_entity(name, chosen)
    else:
        chosen = access.project_at(str(Path.cwd())) if project is None else access.project_named(project)
    focus = access.memory.entity(chosen.key, as_of=as_of)
    if as_json:
        say_json(focus)
    else:
        say(f"Project: {chosen.key}\nEntity: {focus.name or 'none'}\nHot: {', '.join(focus.hot_concepts) or 'nothing'}")
        say(f"Prompts since the last restore: {focus.prompts_since_restore:,}")


@click.command()
@click.argument("mark")
@click.option("--by", metavar="MARK", help="The turn, handoff, section or rule that replaces it.")
@click.option("--decision", metavar="WORDS", help="Words from the one list item or sentence that is replaced.")
@json_option
def supersede(mark: str, by: str | None, decision: str | None, as_json: bool) -> None:
    """Mark a turn, a handoff, a section or one decision as replaced, or retire a rule."""
    done = open_memory().supersede(mark, by=by, decision=decision)
    if as_json:
        say_json(done)
        return
    state = "was already marked" if done.duplicate else "is now marked"
    say(f"{done.mark} {state} as replaced{f' by {done.by}' if done.by else ''}: {clip(one_line(done.text), 25)}")


COMMANDS = (save, split, entity, supersede)
