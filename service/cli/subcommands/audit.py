"""`segments`, `log`, `diff`, `status` and `show`."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

import click

from continuity.cli import completion
from continuity.cli.options import ReadRequest, mark_options, period_options, read_options
from continuity.cli.output import local_minute, note, say, say_json, say_table

if TYPE_CHECKING:
    from continuity.queries.audit.log import LogEntry
    from continuity.queries.segments import Segment


@click.command()
@read_options
def segments(reading: ReadRequest) -> None:
    """List each family's segments and their runtime sessions."""
    found = reading.memory.segments(**reading.scope)
    if reading.as_json:
        say_json(found)
    elif found:
        _say_segments(found, reading.access.zone)
    else:
        say("No segments.")


@click.command()
@click.option("--segment", metavar="KEY")
@click.option(
    "--session",
    "session_id",
    metavar="ID",
    shell_complete=completion.ids,
    help="One runtime session, by its id or the start of it.",
)
@click.option("--type", metavar="TYPE", help="One type of event, such as restore_served.")
@click.option("--analyses", is_flag=True, help="Also list analysis events in the table. JSON always has them.")
@period_options
@click.option("--limit", type=click.IntRange(0), default=50, show_default=True, help="The last so many; 0 for all.")
@read_options
def log(reading: ReadRequest, limit: int, analyses: bool, session_id: str | None, **filters: Any) -> None:
    """List events, with the family and segment of each."""
    filters |= {"limit": limit or None, "session_id": session_id and reading.access.whole_id(session_id)}
    read = reading.memory.log if analyses or reading.as_json else reading.access.log_without_analyses
    entries = read(**filters, **reading.scope)
    if reading.as_json:
        say_json(entries)
    elif entries:
        _say_entries(entries, reading.access.zone)
    else:
        say("No events.")
    if entries and len(entries) == limit:
        note(f"These are the last {limit}; --limit 0 lists all.")


@click.command()
@click.argument("a")
@click.argument("b", required=False)
@read_options
def diff(reading: ReadRequest, a: str, b: str | None) -> None:
    """Show what happened between two moments: positions or times. B defaults to now."""
    end = reading.as_of if b is None else b
    found = reading.memory.diff(a, end, project=reading.project, family=reading.family)
    if reading.as_json:
        say_json(found)
        return
    say(", ".join(f"{count:,} {kind}" for kind, count in found.events.items()) or "Nothing happened in between.")
    if found.entity_before != found.entity_after:
        say(f"Entity: {found.entity_before or 'none'} → {found.entity_after or 'none'}")
    if found.segments:
        say("")
        _say_segments(found.segments, reading.access.zone)
    if found.changes:
        say("")
        _say_entries(found.changes, reading.access.zone)


@click.command()
@read_options
def status(reading: ReadRequest) -> None:
    """Show what the store holds."""
    found = reading.memory.status(**reading.scope)
    if reading.as_json:
        say_json(found)
        return
    say(f"Home: {reading.access.home}\nPosition: {found.position:,}\nTurns: {found.turns:,}")
    if found.pending_analyses:
        remedy = "no embedder is set" if reading.access.settings.embedder_is_off else "`continuity analyze` does it"
        say(f"Pending analysis: {found.pending_analyses:,} ({remedy}; until then they are found by their words)")
    if not found.projects:
        say("Nothing is recorded yet; `continuity import` takes in the history on this machine.")
        return
    say("")
    say_table(
        ("project", "families", "segments", "turns", "handoffs", "last activity", "key"),
        [
            (
                each.name,
                each.families,
                each.segments,
                each.turns,
                each.handoffs,
                local_minute(each.last_activity, reading.access.zone),
                each.project,
            )
            for each in found.projects
        ],
    )


@click.command()
@click.argument("mark")
@click.option("--around", type=click.IntRange(0), default=2, show_default=True, help="Turns on each side of a turn.")
@click.option("--budget", type=click.IntRange(1), help="At most so many tokens.")
@mark_options
def show(reading: ReadRequest, mark: str, around: int, budget: int | None) -> None:
    """Open a MARK that another command gave, such as t812 or h40.2."""
    reading.say(reading.memory.show(mark, around=around, budget=budget, **reading.scope))


def _say_segments(found: "Sequence[Segment]", zone: tzinfo) -> None:
    say_table(
        ("mark", "opened", "family", "segment", "reason", "state", "turns", "sessions"),
        [
            (
                each.mark,
                local_minute(each.opened_at, zone),
                each.family_key,
                each.segment_key,
                each.reason,
                "active" if each.active else "closed",
                each.turns,
                ", ".join(each.session_ids),
            )
            for each in found
        ],
    )


def _say_entries(entries: "Sequence[LogEntry]", zone: tzinfo) -> None:
    say_table(
        ("mark", "time", "type", "family", "segment", "summary"),
        [
            (
                each.mark,
                local_minute(each.occurred_at, zone),
                each.type,
                each.family_key,
                each.segment_key,
                each.summary,
            )
            for each in entries
        ],
    )


COMMANDS = (segments, log, diff, status, show)
