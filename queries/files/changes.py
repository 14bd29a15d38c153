"""Finds the edits of a file, and gathers them into changes: what one agent did to it on one prompt."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

import orjson

from continuity.events.types import Model
from continuity.projections.derived.places import Places
from continuity.projections.story.exchanges import exchanges_of
from continuity.projections.tables.annotations import retractions_of
from continuity.projections.tables.edit_notes import name_of
from continuity.projections.tables.turns import Turn, turns_where
from continuity.projections.view import VISIBLE
from continuity.queries.files.doings import FileEdit, doings_in, follow_into_commits
from continuity.queries.files.grounds import Grounds, Quote, without_stray_request
from continuity.queries.files.paths import DIRECTORY, Checkouts
from continuity.queries.scope import Scope
from continuity.queries.superseded import Supersessions, whole_label

# By a tool, or perhaps by a command. The calls' JSON has the name as it is, unless that holds a quote.
_MAY_EDIT = """(id IN (SELECT turn FROM edits WHERE name = :name) OR EXISTS (SELECT 1 FROM tool_calls
    WHERE turn = turns.origin AND instr(lower(json_extract(call, '$.input')), :name)))"""


class File(NamedTuple):
    project: str
    path: str  # relative to the project, if it is inside


class Change(Model):
    time: datetime  # of its last edit
    marks: list[str]  # of the turns with its edits
    session_id: str
    host: str | None
    branch: str | None
    by_subagent: bool
    request: list[Quote]
    reason: list[Quote]
    commit: str | None  # the hash
    outcome: str | None  # the commit in words, or that git discarded the change
    outcome_mark: str | None
    replaced: str | None  # where a turn with one of its edits is superseded


class Files:
    """The edited files within a scope."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.checkouts = cache(self._checkouts)

    def called(self, name: str) -> dict[File, list[Turn]]:
        """Those whose name has that key, each with the turns that edited it. Some of the turns may be rewound."""
        scope, found = self._scope, defaultdict(list)
        sessions = defaultdict(list)
        for turn in turns_where(scope.view, f"{scope.where} AND {_MAY_EDIT}", name=name, **scope.values):
            sessions[turn.session].append(turn)
        for turns in sessions.values():
            for done in doings_in(turns, self._places(turns), name):
                if isinstance(done, FileEdit) and name_of(done.path) == name:
                    found[self._file_of(done)].append(done.turn)
        return dict(found)

    def all(self) -> set[File]:
        """Those that a tool was called to edit."""
        scope = self._scope
        rows = scope.view.rows(
            f"""SELECT DISTINCT t.project, e.path, {DIRECTORY} FROM (SELECT * FROM edits WHERE {VISIBLE}) AS e
                CROSS JOIN turns AS t ON t.id = e.turn WHERE {scope.where}""",
            **scope.values,
        )
        projects = ((scope.names.project(key), path, directory) for key, path, directory in rows)
        return {File(project, self.checkouts(project).relative(*place)) for project, *place in projects}

    def changes(self, files: Sequence[File], editing: Sequence[Turn]) -> tuple[list[Change], int]:
        """Newest first, and how many edits were rewound. `files` are the spellings of one file."""
        changes: list[tuple[tuple[int, int], Change]] = []
        rewound, name = 0, name_of(files[0].path)
        for session in dict.fromkeys(turn.session for turn in editing):
            turns = self._turns_around([turn for turn in editing if turn.session == session])
            work = _Work(self._scope, turns, self._places(turns), name)
            own = [each for each in work.edits if each.turn.session == session and name_of(each.path) == name]
            own = [each for each in own if self._file_of(each) in files]
            rewound += sum(map(work.is_rewound, (each.turn for each in own)))
            changes += work.changes([each for each in own if not work.is_rewound(each.turn)])
        return [change for _, change in sorted(changes, key=lambda pair: pair[0], reverse=True)], rewound

    def _turns_around(self, editing: Sequence[Turn]) -> list[Turn]:
        """Those of every segment that the session was in, which brings in its subagents, or a subagent's parent."""
        scope, session = self._scope, editing[0].session
        entered = scope.view.rows(f"SELECT segment FROM segment_sessions WHERE session = :id AND {VISIBLE}", id=session)
        segments = orjson.dumps([*{*(key for (key,) in entered), *(turn.segment for turn in editing)}]).decode()
        among = "(segment IN (SELECT value FROM json_each(:segments)) OR (segment IS NULL AND session = :id))"
        own = scope.within(editing[0].project)
        found = turns_where(scope.view, among, segments=segments, id=session)
        return [turn for turn in found if turn.project in (own.projects or ())]

    def _places(self, turns: Sequence[Turn]) -> Places:
        sql = f"SELECT {DIRECTORY} FROM turns AS t WHERE position = :at"
        return Places(self._scope.view, turns, self._scope.view.value(sql, at=turns[-1].position))

    def _file_of(self, edit: FileEdit) -> File:
        project = self._scope.names.project(edit.turn.project)
        return File(project, self.checkouts(project).relative(edit.path))

    def _checkouts(self, project: str) -> Checkouts:
        own = self._scope.within(project)
        firsts = f"""SELECT directory FROM sessions WHERE position IN (SELECT min(position) FROM sessions
            WHERE {own.where_project} AND directory IS NOT NULL AND {VISIBLE} GROUP BY session)"""
        return Checkouts(own.projects or (), (directory for (directory,) in own.view.rows(firsts, **own.values)))


class _Work:
    """One session's turns, with those of its subagents."""

    def __init__(self, scope: Scope, turns: list[Turn], places: Places, name: str) -> None:
        self._scope, self._turns, self._places = scope, turns, places
        self._supersessions = Supersessions.within(scope)
        self._grounds = Grounds(name, scope)
        self._doings = doings_in(turns, places, name)
        self.edits = [each for each in self._doings if isinstance(each, FileEdit)]
        retractions = retractions_of(scope.view, (turn.id for turn in turns))
        self._abandoned = {key for key, kinds in retractions.items() if "abandoned" in kinds}
        self._begun = {turn.agent: turn for turn in reversed(turns) if turn.agent}
        self._main = [turn for turn in turns if not turn.agent]
        standing = [turn for turn in self._main if turn.id not in self._abandoned]
        self._exchanges = [each for each in exchanges_of(standing) if each.prompt]
        self._prompted = [_when(each.prompt) for each in self._exchanges if each.prompt]

    def is_rewound(self, turn: Turn) -> bool:
        """A subagent's work goes with the turn that started it."""
        if turn.agent and (place := bisect_right(self._main, _when(self._begun[turn.agent]), key=_when)):
            return not self._abandoned.isdisjoint((turn.id, self._main[place - 1].id))
        return turn.id in self._abandoned

    def changes(self, edits: Sequence[FileEdit]) -> Iterator[tuple[tuple[int, int], Change]]:
        for path in {each.path for each in edits}:
            follow_into_commits(self._doings, path, self._places)
        groups = defaultdict(list)
        for edit in edits:
            groups[self._thread_of(edit.turn), edit.commit, edit.discarded_in].append(edit)
        for group in groups.values():
            yield _when(group[-1].turn), self._change(group)

    def _thread_of(self, turn: Turn) -> tuple[int, str | None]:
        """How many prompts came before it, or before its subagent began; and that subagent."""
        return bisect_right(self._prompted, _when(self._begun[turn.agent] if turn.agent else turn)), turn.agent

    def _change(self, edits: Sequence[FileEdit]) -> Change:
        last, key = edits[-1], self._thread_of(edits[-1].turn)
        turns = list(dict.fromkeys(each.turn for each in edits))
        thread = [turn for turn in self._turns if self._thread_of(turn) == key and not self.is_rewound(turn)]
        edited = [(each.turn, each.path) for each in self.edits if each.turn in thread]
        # What was said before an earlier commit of the file, or after a later edit, belongs to another change.
        others = [_when(turn) for turn, path in edited if path == last.path and turn not in turns]
        since = max((at for at in others if at < _when(turns[0])), default=(0, 0))
        until = min((at for at in others if at > _when(turns[-1])), default=(2**62, 0))
        thread = [turn for turn in thread if since < _when(turn) < until]
        edited = [(turn, path) for turn, path in edited if since < _when(turn) < until]

        commit = last.commit if last.commit and not self.is_rewound(last.commit.turn) else None
        ended_in = commit.turn if commit else last.discarded_in
        setting = f"""SELECT host, branch FROM sessions WHERE session IN (:own, :main) AND time <= :at AND {VISIBLE}
            ORDER BY time DESC, position DESC LIMIT 1"""
        main = self._main[0].session if last.turn.agent and self._main else None
        rows = self._scope.view.rows(setting, own=last.turn.session, main=main, at=last.turn.time)
        host, branch = rows[0] if rows else (None, None)
        labels = (whole_label(self._supersessions.of_turn(turn)) for turn in turns)
        request, reason = self._request(key[0], turns[0]), self._grounds.reason(thread, turns, edited)
        # A file is often planned on one prompt, and written on the next.
        if key[0] > 1 and all(self._thread_of(each.turn)[0] != key[0] - 1 for each in self.edits):
            quoted = {quote.mark for quote in request}
            if plan := [each for each in self._grounds.plan(self._exchanges[key[0] - 2]) if each.mark not in quoted]:
                earlier = self._grounds.request(self._exchanges[: key[0] - 1])[:1]
                asked = [each.model_copy(update={"act": "had asked"}) for each in earlier if each.act.endswith("asked")]
                request, reason = [each for each in asked if each.mark not in quoted] + request, plan + reason
        return Change(
            time=self._scope.local(last.turn.time),
            marks=[turn.mark for turn in turns],
            session_id=last.turn.session,
            host=host,
            branch=branch,
            by_subagent=bool(last.turn.agent),
            request=without_stray_request(request, reason, self._places.name(last.path)),
            reason=reason,
            commit=commit.hash if commit else None,
            outcome=commit.words if commit else "Discarded through git" if ended_in else None,
            outcome_mark=ended_in.mark if ended_in else None,
            replaced=next(filter(None, labels), "").strip("[]") or None,
        )

    def _request(self, prompts: int, edit: Turn) -> list[Quote]:
        told = self._grounds.request(self._exchanges[:prompts])
        earlier = [turn for turn in self._turns if _when(turn) < _when(edit) and turn.id not in self._abandoned]
        if not told:  # a host may begin a session with a plan that the person approved in another
            plans = [turn for turn in earlier if turn.kind == "notice" and "plan" in turn.content[:40].lower()]
            told = [self._grounds.quoted(turn, "passed on a plan") for turn in plans[-1:]]
        tasks = [turn for turn in earlier if turn.kind == "delegation" and turn.agent == edit.agent and turn.content]
        return told + [self._grounds.quoted(turn, "told a subagent") for turn in tasks[-1:]]


def _when(turn: Turn) -> tuple[int, int]:
    return turn.time, turn.origin
