"""`analyze`, `resume`, `compact` and `overlay`."""

import click

from continuity.analysis.text.tokens import clip
from continuity.cli import completion
from continuity.cli.options import (
    ReadRequest,
    json_option,
    mark_options,
    open_access,
    open_memory,
    read_options,
)
from continuity.cli.output import local_minute, note, progress_bar, say, say_json, say_table
from continuity.events.errors import ContinuityError


@click.command()
@click.option("--redo", is_flag=True, help="Also replace supplied, imported and other models' vectors and scores.")
@json_option
def analyze(redo: bool, as_json: bool) -> None:
    """Embed and score the pending turns and handoffs. The model is downloaded on first use."""
    from continuity.queries.lattice.pending import turns_of_other_models
    from continuity.queries.wording import counted

    access = open_access()
    with progress_bar("Analysing") as progress:
        done = access.memory.analyze(redo=redo, progress=progress)
    if as_json:
        say_json(done)
    else:
        say(f"Analysed {counted(done.turns, 'turn')} and {counted(done.handoffs, 'handoff')}; {done.pending:,} pending")
    if done.warning:
        raise ContinuityError(done.warning)
    if (model := access.model_name) is None:
        note("The embedder is off, so only turns that came with a vector are scored.")
    elif others := access.ask(lambda scope: turns_of_other_models(scope.view, model)):
        note(f"Another model's vectors stand for {counted(others, 'turn')}; --redo moves them to {model}.")


@click.command()
@click.argument("session_id", shell_complete=completion.ids)
@mark_options
def resume(reading: ReadRequest, session_id: str) -> None:
    """Restore the lattice of SESSION_ID, across idle and daily splits."""
    from continuity.queries.wording import counted

    resumed = reading.memory.resume(reading.access.whole_id(session_id), **reading.scope)
    if reading.as_json:
        say_json(resumed)
        return
    nodes, edges = resumed.lattice.nodes, resumed.lattice.edges
    shifts = [node for node in nodes if node.is_paradigm_shift]
    say(
        f"Resumed segment {resumed.segment_key} of {resumed.family_key}: {counted(len(nodes), 'node')}, "
        f"{counted(len(edges), 'edge')}, {counted(len(shifts), 'paradigm shift')}"
    )
    for node in shifts:
        say(f"  shift, {node.role}: {clip(' '.join(node.content.split()), 24)}")
    if resumed.pending:
        note(f"Not analysed yet: {counted(resumed.pending, 'turn')}; run `continuity analyze`.")
    if resumed.compaction_due:
        note(f"Compaction is due at {resumed.tokens:,} tokens; run `continuity compact {session_id}`.")


@click.command()
@click.argument("session_id", shell_complete=completion.ids)
@click.option("--budget", type=int, metavar="TOKENS", help="The most that the recap may take. Default: 8000.")
@click.option("--if-due", is_flag=True, help="Do nothing below the setting compact_at_tokens.")
@json_option
def compact(session_id: str, budget: int | None, if_due: bool, as_json: bool) -> None:
    """Compress the lattice of SESSION_ID to a recap. It is printed, and the log keeps every turn."""
    done = open_memory().compact(session_id, if_due=if_due, **({} if budget is None else {"budget": budget}))
    if as_json:
        say_json(done)
    elif done.position is None:
        note(f"Not due at {done.tokens_before:,} tokens; nothing was recorded.")
    else:
        say(done.text)
        kept = f"{done.compressed_turn_count:,} of {done.original_turn_count:,} turns"
        note(f"Kept {kept} in {done.tokens:,} tokens, where the context held {done.tokens_before:,}.")


@click.command()
@click.argument("name")
@click.option("--limit", type=int, default=10, show_default=True, help="How many turns to list.")
@click.option("--describe", metavar="TEXT", help="Score the project's turns against this text from now on.")
@click.option("--reset", is_flag=True, help="Go back to the built-in description.")
@read_options
def overlay(reading: ReadRequest, name: str, limit: int, describe: str | None, reset: bool) -> None:
    """List the top turns of an overlay.

    NAME is structural, security, lineage, mission, operational, mathematical or coherence.
    """
    memory, project = reading.memory, reading.project
    if describe is not None or reset:
        given = click.get_current_context().params["project"]
        if (describe is not None and reset) or reading.as_of is not None or reading.family or given == "*":
            raise click.UsageError("--describe or --reset, not both, changes one project as it is now.")
        chosen = reading.access.project_to_write(given)
        memory.describe_overlay(name, describe, chosen)
        note(f"New turns of {chosen.key} are scored against it; `continuity analyze --redo` scores the old ones again.")
        project = chosen.key
    found = memory.overlay(name, project, reading.family, limit=limit, as_of=reading.as_of)
    if reading.as_json:
        say_json(found)
        return
    say(f"Overlay {found.name}: {len(found.turns):,} of {found.total:,} turns\n{found.description}")
    if found.turns:
        say("")
        zone = reading.access.zone
        rows = [
            (
                turn.mark,
                turn.score,
                turn.importance,
                local_minute(turn.timestamp, zone),
                turn.role,
                clip(turn.content, 22),
            )
            for turn in found.turns
        ]
        say_table(("mark", "score", "importance", "time", "role", "text"), rows)


COMMANDS = (analyze, resume, compact, overlay)
