"""Records turns from a pipe as they come: at once for a writer that waits, in batches for one that does not."""

import io
from collections.abc import Iterator
from datetime import tzinfo

from continuity.analysis.text.documents import limit_met
from continuity.commands.scrubbing import scrubbing
from continuity.commands.turns.record import RecordTurn
from continuity.commands.writer import Outcome
from continuity.events.errors import ContinuityError
from continuity.sources.importer import Handle, handle_each
from continuity.sources.parsing.json_lines import arrivals, is_blank, parse_line
from continuity.sources.turn_lines import command_of


def record_stream(
    stream: io.BufferedReader, handle: Handle, project: str | None, zone: tzinfo, *, scrub: bool = True
) -> Iterator[tuple[int, str, Outcome | ContinuityError, bool]]:
    """Each line's number, turn id and outcome, once that is durable, and whether it lost a secret.

    `project` is for lines that name none.
    """
    number = 0
    for lines in arrivals(stream):
        commands: dict[int, RecordTurn] = {}
        faults: dict[int, Outcome | ContinuityError] = {}
        scrubbed: dict[int, bool] = {}
        for line in lines:
            number += 1
            try:
                if not is_blank(line):
                    fields = parse_line(line)
                    with scrubbing(scrub) as noted:
                        commands[number] = command_of(fields | {"project": fields.get("project") or project}, zone)
                    scrubbed[number] = noted.changed
            except (ValueError, ContinuityError) as error:
                faults[number] = ContinuityError(str(error))
            except (RecursionError, MemoryError) as error:
                faults[number] = ContinuityError(str(limit_met(error)))
        outcomes = dict(zip(commands, handle_each(handle, list(commands.values())), strict=True))
        for place, outcome in sorted((outcomes | faults).items()):
            yield place, commands[place].turn_id if place in commands else "", outcome, scrubbed.get(place, False)
