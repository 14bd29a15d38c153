"""Finds the stored turns whose records a file still has, though its reader no longer takes them for turns."""

from collections import Counter
from collections.abc import Iterable

from continuity.analysis.text.cleaning import clean
from continuity.analysis.text.nested_values import values_in
from continuity.commands.state import SessionHead, SubagentHead
from continuity.events.envelope import Envelope, facts_of
from continuity.sources.parsing.json_lines import records_of
from continuity.sources.reader import Source, fields_of, text_of, time_of


def passed_over(source: Source, unread: Iterable[Envelope], turns_at: Counter[int | None]) -> list[Envelope]:
    """Absence proves nothing, since a session can span files and a copy can be cut short.

    So the file must have a record with the turn's own timestamp, which none of the turns that were read accounts for.
    """
    stated = {turn: facts_of(turn).get("stated_at", turn.occurred_at) for turn in unread}
    if not stated:
        return []
    wanted = set(stated.values())
    times = (time_of(record.get("timestamp")) for record, _ in records_of(source.path))
    records_at = Counter(at for at in times if at in wanted)
    return [turn for turn, at in stated.items() if records_at[at] > turns_at[at]]


def threads_named_in(source: Source) -> set[str]:
    """For a file that gives no turn at all: the `id` in its header, if the log has a session or subagent of that id."""
    state = source.state
    threads = set()
    for header in source.preview.records[:1]:
        ids = {clean(name) for each in (header, *header.values()) if (name := text_of(fields_of(each).get("id")))}
        sessions = [clean(value) for value in values_in(header) if isinstance(value, str)]
        for name in ids:
            if state.get(SessionHead, name) or any(state.get(SubagentHead, f"{each}/{name}") for each in sessions):
                threads.add(name)
    return threads
