"""`warm_restore_index.json`: a project's handoffs with their text and terms, enough for another program to rank."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice

import orjson

from continuity.analysis.text.terms import terms
from continuity.events.envelope import Envelope
from continuity.events.project_keys import root_of
from continuity.events.times import to_datetime
from continuity.projections.derived.handoff import derive
from continuity.projections.derived.hot_concepts import hot_concepts, warm_turns
from continuity.projections.disk.atomic import safe_name
from continuity.projections.file_parts import KeptParts, Part
from continuity.projections.projector import FileProjector
from continuity.projections.tables.annotations import active_entity
from continuity.projections.tables.handoffs import Handoff, handoffs_where, sections_of
from continuity.projections.tables.names import Names
from continuity.projections.view import View

_IN_PROJECT = "project IN (SELECT value FROM json_each(:keys))"
_TOUCHING = ("turns", "late_results", "handoffs", "retractions", "entities", "touches", "aliases", "sessions")
_HEAT_SHOWN = 20


class RestoreIndexFile(FileProjector):
    """A unit is a project. Entries are kept ready in the database, so a flush renders only those that changed."""

    name = "restore_index"
    version = 3
    folder = "state"

    def changed(self, view: View, after: int) -> Iterable[str]:
        sources = [f"SELECT project FROM {table} WHERE position > :after" for table in _TOUCHING]
        rows = view.rows(" UNION ".join([*sources, "SELECT former FROM aliases WHERE position > :after"]), after=after)
        if view.rows("SELECT 1 FROM clock_setbacks WHERE position > :after", after=after):  # it reorders all
            rows += view.rows(" UNION ".join(sources), after=0)
        saved_in = view.rows("SELECT segment FROM handoffs WHERE position > :after", after=after)
        sharing = _projects_in(view, {segment for (segment,) in saved_in})
        return _with_kin(view, sharing | {project for (project,) in rows if project})

    def holding(self, view: View, events: Sequence[Envelope]) -> Iterable[str]:
        sharing = _projects_in(view, {event.segment for event in events})
        return _with_kin(view, sharing | {event.project for event in events if event.project})

    def parts(self, view: View, unit: str) -> Sequence[Part]:
        keys = Names(view).project_keys(unit)
        return _wanted_entries(view, tuple(keys)) if keys[0] == unit else ()

    def render(self, view: View, unit: str) -> Mapping[str, bytes]:
        project, *formers = Names(view).project_keys(unit)
        if project != unit:
            return {}
        keys = (project, *formers)
        bound = orjson.dumps(keys).decode()
        # An erasure may leave nothing, and a rebuild would not come here then.
        if not any(view.rows(f"SELECT 1 FROM {table} WHERE {_IN_PROJECT} LIMIT 1", keys=bound) for table in _TOUCHING):
            return {}
        entity = active_entity(view, _IN_PROJECT, keys=bound)
        heat = hot_concepts(view, project, warm_turns(view, project, 0), 0)
        head = {"format": 1, "project": project, "entity": entity, "heat": dict(islice(heat.items(), _HEAT_SHOWN))}
        entries = filter(None, KeptParts(self.name, unit).contents(view, _wanted_entries(view, keys)))
        content = b'%b,"handoffs":[\n%b\n]}\n' % (orjson.dumps(head)[:-1], b",\n".join(entries))
        return {f"{safe_name(project)}/warm_restore_index.json": content}


def _projects_in(view: View, segments: set[str | None]) -> set[str]:
    """A saved handoff stands in for its segment's derived one, in whichever project."""
    sql = "SELECT project FROM segment_projects WHERE segment IN (SELECT value FROM json_each(:segments))"
    return {project for (project,) in view.rows(sql, segments=orjson.dumps(list(segments)).decode())}


def _with_kin(view: View, touched: set[str]) -> set[str]:
    names = Names(view)
    # A checkout that gets a remote parts from the others of its root commit.
    if roots := set(filter(None, map(root_of, touched))):
        touched |= {key for (key,) in view.rows("SELECT project FROM projects") if root_of(key) in roots}
    touched |= {spelling for key in touched for spelling in names.spellings(key)}
    return touched | set(map(names.project, touched))


def _wanted_entries(view: View, keys: tuple[str, ...]) -> list[Part]:
    """In order of time."""
    bound = orjson.dumps(keys).decode()
    dated = [
        (handoff.written_at, Part(handoff.mark, "", partial(_saved_entry, handoff=handoff)))
        for handoff in handoffs_where(view, _IN_PROJECT, keys=bound)
    ]
    # A fork also tells of its parent's turns.
    for time, segment, *latest in view.rows(
        f"""SELECT time, segment,
                (SELECT max(position) FROM turns WHERE segment IN (s.segment, s.parent)),
                (SELECT max(position) FROM late_results WHERE segment IN (s.segment, s.parent)),
                (SELECT max(position) FROM retractions WHERE segment IN (s.segment, s.parent)),
                (SELECT max(coalesce(replaced_at, position)) FROM handoffs WHERE segment = s.segment),
                (SELECT max(position) FROM sessions
                    WHERE session IN (SELECT session FROM segment_sessions WHERE segment = s.segment))
            FROM (SELECT *, (SELECT segment FROM turns WHERE id = forked_from) AS parent FROM segments) s
            WHERE segment IN (SELECT segment FROM segment_projects WHERE {_IN_PROJECT})
            ORDER BY position""",
        keys=bound,
    ):
        dated.append((time, Part(segment, repr((keys, latest)), partial(_derived_entry, segment=segment, keys=keys))))
    return [part for _, part in sorted(dated, key=lambda entry: entry[0])]


def _saved_entry(view: View, handoff: Handoff) -> bytes:
    return orjson.dumps(
        {
            "mark": handoff.mark,
            "derived": False,
            "session": handoff.number,
            "title": handoff.title,
            "entity": handoff.entity,
            "written": to_datetime(handoff.written_at),
            "sections": [_section(section.name, section.text) for section in sections_of(view, handoff.position)],
        }
    )


def _derived_entry(view: View, segment: str, keys: tuple[str, ...]) -> bytes:
    handoff = derive(view, segment, keys)
    if handoff is None or not handoff.story.has_prompt:
        return b""
    return orjson.dumps(
        {
            "mark": handoff.mark,
            "derived": True,
            "session": 0,
            "title": handoff.title,
            "entity": None,
            "written": to_datetime(handoff.last_turn.time),
            "sections": [_section(section.name, section.text) for section in handoff.sections],
        }
    )


def _section(name: str, text: str) -> dict[str, object]:
    return {"name": name, "text": text, "terms": Counter(terms(text))}
