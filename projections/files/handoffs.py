"""Writes each saved handoff's latest version as `HANDOFF_S<N>.md`."""

from collections.abc import Iterable, Mapping, Sequence

import orjson

from continuity.events.envelope import Envelope
from continuity.projections.disk.atomic import safe_name
from continuity.projections.projector import FileProjector
from continuity.projections.tables.handoffs import LATEST_VERSION
from continuity.projections.view import View


class HandoffFiles(FileProjector):
    """A unit is one number in one project, since several handoffs may claim it."""

    name = "handoff_files"
    version = 1
    folder = "handoffs"

    def changed(self, view: View, after: int) -> Iterable[str]:
        # An edit may give a handoff another number, which frees the old file's name.
        rows = view.rows(
            """SELECT project, number FROM handoffs WHERE position > :after
               UNION SELECT project, number FROM handoffs WHERE replaced_at > :after""",
            after=after,
        )
        return [orjson.dumps(row).decode() for row in rows]

    def holding(self, view: View, events: Sequence[Envelope]) -> Iterable[str]:
        sql = "SELECT project, number FROM handoffs WHERE position = :at"
        return [orjson.dumps(row).decode() for each in events for row in view.rows(sql, at=each.position)]

    def render(self, view: View, unit: str) -> Mapping[str, bytes]:
        project, number = orjson.loads(unit)
        claimants = view.rows(
            f"""SELECT markdown FROM handoffs WHERE project = :project AND number = :number AND {LATEST_VERSION}
                ORDER BY written_at, handoff_id""",
            project=project,
            number=number,
        )
        return {
            handoff_path(project, number, index): markdown.encode() for index, (markdown,) in enumerate(claimants, 1)
        }


def handoff_path(project: str, number: int, index: int) -> str:
    """`index` counts, from 1, the handoffs that claim the number."""
    return f"{safe_name(project)}/HANDOFF_S{number}{f'-{index}' if index > 1 else ''}.md"
