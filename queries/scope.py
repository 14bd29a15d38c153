"""What a query looks at: a moment, and perhaps one project or one family."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any, Self

from continuity.analysis.text.cleaning import clean
from continuity.events import times
from continuity.events.errors import ContinuityError
from continuity.events.log import Selection
from continuity.projections.tables.names import Names
from continuity.projections.view import VISIBLE, View

AsOf = int | str | datetime | None

ALL_PROJECTS = "*"  # at a door whose default is the working directory's project


@dataclass(frozen=True)
class Scope:
    view: View
    names: Names
    now: int  # the present, or the time asked about; ages and relative dates count from it
    zone: tzinfo
    projects: tuple[str, ...] | None = None  # every key of the one project, its current key first; None for all
    families: tuple[str, ...] | None = None
    session: str | None = None  # where the family was named by one of its runtime sessions
    # Where only a family was named, its projects. What belongs to no family comes from these alone.
    family_projects: tuple[str, ...] | None = None

    @classmethod
    def at(cls, present: View, as_of: AsOf, zone: tzinfo, *, end: bool = True) -> Self:
        """As of `yesterday` is as of its end, or without `end` its start."""
        view, now = present, times.now()
        if isinstance(as_of, str) and _is_position(as_of.strip(), present.position):
            as_of = int(as_of)
        if isinstance(as_of, int) and not isinstance(as_of, bool):
            if not 0 <= as_of <= present.position:
                raise ContinuityError(f"as_of: there is no position {as_of}; the log ends at {present.position}")
            view = replace(present, position=as_of)
        elif as_of is not None:
            view = replace(present, time=times.read_time(as_of, zone, now, end=end))
            now = min(now, view.time)
        return cls(view, Names(view), now, zone)

    def named(self, project: str | None, family: str | None, *, exact: bool = False) -> Self:
        """Within what a caller named. `within` takes keys as they were stored, and `exact` no prefix of an id."""
        scope = self.within(None if project is None else self.names.project_named(clean(str(project))), family)
        if scope.project == ALL_PROJECTS and ALL_PROJECTS not in self.names.projects:
            raise ContinuityError(f"project: {ALL_PROJECTS!r} is no project's name; leave it out to cover all")
        if family is None:
            return scope
        name = clean(str(family))
        if not exact and (whole := self.names.whole_id(name)) != name:
            return self.named(project, whole, exact=True)
        found = self.names.family_named(name)
        if found is not None and found != scope.family:
            # The id itself stays among the keys, since an earlier version may have saved a handoff under it.
            scope = replace(scope, families=(*self.names.family_keys(found), name), session=name)
        return scope if scope.projects else replace(scope, family_projects=scope._projects_of_family())

    def _projects_of_family(self) -> tuple[str, ...]:
        own = f"WHERE {self._where_family} AND {VISIBLE}"
        rows = self.view.rows(
            f"""SELECT project FROM segments {own} UNION SELECT project FROM handoffs {own}
                UNION SELECT project FROM turns {own} AND segment IS NULL
                UNION SELECT project FROM segment_projects
                    WHERE segment IN (SELECT segment FROM segments {own}) AND {VISIBLE}""",
            **self.values,
        )
        return tuple(sorted({key for (project,) in rows for key in self.names.project_keys(project)}))

    def hiding_other_projects(self) -> Self:
        """For a query that reads whole segments, since two projects that use one key share those."""
        if self.projects is None:
            return self
        others = {key for (key,) in self.view.rows("SELECT project FROM projects")}.difference(self.projects)
        hidden = self.view.hidden._replace(projects=self.view.hidden.projects | others)
        return replace(self, view=replace(self.view, hidden=hidden))

    def keeps_out(self, family: str) -> bool:
        """To a caller who reads one family, any other that a runtime gave a key may be another person's."""
        if self.families is None or family in self.families:
            return False
        return not self.names.family(family).startswith("session:")

    def within(self, project: str | None = None, family: str | None = None) -> Self:
        return replace(
            self,
            projects=None if project is None else self.names.project_keys(clean(str(project))),
            families=None if family is None else self.names.family_keys(clean(str(family))),
            family_projects=None,
        )

    @property
    def project(self) -> str | None:
        return self.projects[0] if self.projects else None

    @property
    def family(self) -> str | None:
        return self.families[0] if self.families else None

    @property
    def where(self) -> str:
        """The SQL condition for a table with `project` and `family` columns. Bind `values` with it."""
        return f"{_one_of('project', self.projects)} AND {self.view.project_shown} AND {self._where_family}"

    @property
    def where_handoffs(self) -> str:
        """A handoff that was saved for no family in particular is every family's."""
        return f"{self.where_project} AND (family IS NULL OR {self._where_family}) AND {self.view.family_shown}"

    @property
    def where_project(self) -> str:
        return f"{_one_of('project', self.projects or self.family_projects)} AND {self.view.project_shown}"

    @property
    def _where_family(self) -> str:
        return f"{_one_of('family', self.families)} AND {self.view.family_shown}"

    @property
    def values(self) -> dict[str, Any]:
        keys = {"project": self.projects or self.family_projects, "family": self.families}
        return {f"{column}_{index}": key for column in keys for index, key in enumerate(keys[column] or ())}

    @property
    def selection(self) -> Selection:
        """The same scope, for reading the log itself."""
        return Selection(
            projects=self.projects, families=self.families, until=self.view.time, through=self.view.position
        )

    def period(self, since: object, until: object) -> tuple[int | None, int | None]:
        """A caller's bounds, both inclusive. Relative ones count back from this scope's moment."""
        return (
            None if since is None else times.read_time(since, self.zone, self.now),
            None if until is None else times.read_time(until, self.zone, self.now, end=True),
        )

    def local(self, time: int) -> datetime:
        return times.to_datetime(time, self.zone)


def _is_position(text: str, end: int) -> bool:
    """Digits are one, unless they are epoch milliseconds, or a date such as 20260305 that lies past the log's end."""
    if not text.isdecimal() or len(text) >= 12:
        return False
    return int(text) <= end or not re.fullmatch(r"(19|20)\d{6}", text)


def _one_of(column: str, keys: tuple[str, ...] | None) -> str:
    return "TRUE" if keys is None else f"{column} IN ({', '.join(f':{column}_{index}' for index in range(len(keys)))})"
