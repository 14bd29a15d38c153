"""What projects and families are called at a moment, once aliases and adoptions are followed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

import orjson

from continuity.analysis.text.cleaning import clean
from continuity.analysis.text.patterns import lazy_pattern
from continuity.events.errors import ContinuityError
from continuity.events.owners import Owner
from continuity.events.path_spellings import common_spelling
from continuity.events.project_keys import BY_COMMIT, is_folder, latest_holder, path_of, root_of
from continuity.projections.view import VISIBLE, View

_SHORT_ID_LENGTHS = (8, 13, 18)  # where a UUID's groups end
_CANDIDATES_NAMED = 8
# A UUID or a digest, alone or as the key of the family that it began.
_RANDOM_ID = lazy_pattern(
    r"(?:session:)?(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{12,})", re.I
)
# Four characters, or eight where a user's number could be meant.
_START_OF_A_RANDOM_ID = lazy_pattern(r"(?:session:)?(?!\d{1,7}$)[0-9a-f-]{4,}", re.I)


class Names:
    def __init__(self, view: View) -> None:
        self._view = view

    def project(self, key: str) -> str:
        return _followed(self._aliases, key)

    def project_named(self, name: str, *, any_case: bool = False) -> str:
        """The key for a name that a caller gave: a key, else one project's short name. An unknown name stays as it is.

        A key that is its own short name may be an opaque id, so another letter case reaches it only with `any_case`.
        A key that was stored goes to `project`.
        """
        recorded = "SELECT 1 FROM projects WHERE project = :key AND position <= :position"
        key = latest_holder(name, lambda key: key in self._aliases or self._view.rows(recorded, key=key))
        if key == path_of(key) and (spellings := self.spellings(key)) and key not in spellings:
            key = spellings[-1]
        key = self.project(key)
        # Also before its first event, a key is never taken for the short name of another project.
        if self._view.rows(f"SELECT 1 FROM projects WHERE project = :key AND {self._view.project_shown}", key=key):
            return key

        def called_so(keys: Iterable[str]) -> list[str]:
            labels = {each: self._short_name(each) for each in keys}
            fitting = [each for each, label in labels.items() if label.casefold() == name.casefold()]
            return sorted({self.project(each) for each in fitting if any_case or labels[each] != each})

        # A project that was merged into another keeps its short name, unless a present one has that.
        namesakes = called_so(self.projects) or [each for each in called_so(self._merged) if each in self.projects]
        if len(namesakes) > 1:
            raise ContinuityError(f"{name!r} names several projects; give one of {', '.join(namesakes)}")
        return namesakes[0] if namesakes else key

    def spellings(self, key: str) -> list[str]:
        """The known keys of the same folder, however its path is spelt, in the order in which they appeared."""
        return self._folders.get(common_spelling(path_of(key)), []) if is_folder(key) else []

    def family_named(self, name: str) -> str | None:
        """The family of that key, else the one that the runtime session of that id was in last."""
        name = clean(name)
        keys = orjson.dumps(self.family_keys(name)).decode()
        under_key = f"WHERE family IN (SELECT value FROM json_each(:keys)) AND {VISIBLE} AND {self._view.shown}"
        if self._view.rows(f"SELECT 1 FROM segments {under_key} LIMIT 1", keys=keys):
            return self.family(name)
        saved_at = self._view.value(f"SELECT min(position) FROM handoffs {under_key}", keys=keys)
        # Earlier versions saved a handoff under the id of a known session. That must not hide the session's family.
        entered = self._entered_by(name)
        if entered and (saved_at is None or entered[0][0] < saved_at):
            return entered[-1][1]
        return None if saved_at is None else self.family(name)

    def whole_id(self, name: str, *, any_id: bool = False) -> str:
        """For a read: the one session id or family key that begins with the name. Any other name stays as it is.

        Only a random id is completed unless `any_id`, or a program's new user `ann` would read the history of `anna`.
        Even then `user-1` is not the start of `user-12`.
        """
        if not name or not (any_id or _START_OF_A_RANDOM_ID.fullmatch(name)):
            return name
        found = [each for each in self.ids_beginning(name) if any_id or _RANDOM_ID.fullmatch(each)]
        if not found or self._is_known(name):
            return name
        if len(found) > 1:
            raise ContinuityError(f"{name!r:.80} begins several ids; give one of {_listed(found)}")
        is_other_number = (name[-1] + found[0].removeprefix(name)).isdecimal() and not _RANDOM_ID.fullmatch(found[0])
        return name if is_other_number else found[0]

    def ids_beginning(self, prefix: str) -> list[str]:
        """The session ids and family keys."""
        within = f"BETWEEN :prefix AND :prefix || char(0x10FFFF) AND {VISIBLE}"
        shown = f"SELECT 1 FROM segments WHERE segment = entered.segment AND {self._view.shown}"
        rows = self._view.rows(
            f"""SELECT session FROM segment_sessions AS entered WHERE session {within} AND EXISTS ({shown})
                UNION SELECT family FROM segments WHERE family {within} AND {self._view.shown}""",
            prefix=prefix,
        )
        adopted = (key for key in self._adoptions.values() if key.startswith(prefix) and self.family_named(key))
        return sorted({*(key for (key,) in rows), *adopted})

    def short_id(self, session_id: str) -> str:
        """The start of a random id, as far as it takes to tell it from all others. Any other id stays whole."""
        starts = [session_id[:length] for length in _SHORT_ID_LENGTHS] if _RANDOM_ID.fullmatch(session_id) else []
        return next((start for start in starts if self.ids_beginning(start) == [session_id]), session_id)

    def remedy_for_prefix(self, name: str) -> str | None:
        """For a message where only a whole id will do, as in a write. None if the name is not the start of one."""
        found = self.ids_beginning(name) if name and not self._is_known(name) else []
        return f"give the whole id: {_listed(found)}" if found else None

    def _is_known(self, name: str) -> bool:
        """Some ids are in no segment: those of a timer, or of a session that has had no turn yet."""
        named = f"WHERE :name IN (session, family) AND {VISIBLE}"
        elsewhere = f"SELECT 1 FROM sessions {named} UNION ALL SELECT 1 FROM turns {named} AND segment IS NULL LIMIT 1"
        return bool(self.family_named(name) or self._view.rows(elsewhere, name=name))

    def families_of_session(self, session_id: str) -> set[str]:
        return {family for _, family in self._entered_by(session_id)}

    def _entered_by(self, session_id: str) -> list[tuple[int, str]]:
        """The position at which the session entered each of its segments, and that segment's family."""
        rows = self._view.rows(
            f"""SELECT position, (SELECT family FROM segments WHERE segment = entered.segment)
                FROM segment_sessions AS entered WHERE session = :id AND {VISIBLE} ORDER BY position""",
            id=session_id,
        )
        return [(position, self.family(family)) for position, family in rows if family]

    def family(self, key: str) -> str:
        return _followed(self._adoptions, key)

    def project_keys(self, key: str) -> tuple[str, ...]:
        """Every key under which the project has been recorded."""
        return _all_keys(self._aliases, key)

    def part_keys(self, key: str) -> tuple[str, ...]:
        """The same, without the projects that were merged with it by hand."""
        return _all_keys(self._unmerged_aliases, key)

    def family_keys(self, key: str) -> tuple[str, ...]:
        return _all_keys(self._adoptions, key)

    @cached_property
    def projects(self) -> list[str]:
        rows = self._view.rows(f"SELECT project FROM projects WHERE {VISIBLE} AND {self._view.project_shown}")
        return sorted({self.project(key) for (key,) in rows})

    def label(self, project: str) -> str:
        """The short name that people know a project by."""
        return self._short_name(self.project(project))

    def _short_name(self, part: str) -> str:
        if Owner.of_key(part):  # or a name that the store's own handle writes to could lead into an owner's project
            return part
        keys = self.part_keys(part)
        name = next((key for key in keys if not key.startswith(BY_COMMIT)), keys[0])
        return re.split(r"[/\\]", name.rstrip("/\\"))[-1] or name

    @cached_property
    def _aliases(self) -> dict[str, str]:
        # A project was the same project before it got its new key, so asking as of an earlier time keeps the alias.
        aliases = dict(self._view.rows("SELECT former, project FROM aliases WHERE position <= :position"))
        # Checkouts of one root commit are one project for as long as they have no remote.
        by_commit = f"SELECT project FROM projects WHERE project GLOB '{BY_COMMIT}*' AND position <= :position"
        firsts: dict[str, str] = {}
        for (key,) in self._view.rows(f"{by_commit} ORDER BY position"):
            if key not in aliases and (first := firsts.setdefault(root_of(key) or key, key)) != key:
                aliases[key] = first
        # Another spelling of a folder belongs to whatever held the folder then, or else to its first repository.
        for keys in self._folders.values():
            for index, key in enumerate(keys):
                holder = keys[index - 1] if index else next((each for each in keys if each in aliases), key)
                if key == path_of(key) and key not in aliases and _followed(aliases, holder) != key:
                    aliases[key] = holder
        return aliases

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders = defaultdict(list)
        for (key,) in self._view.rows(
            """SELECT project
               FROM (SELECT project, position FROM projects UNION ALL SELECT former, position FROM aliases)
               WHERE position <= :position AND project GLOB '*[/\\:]*' GROUP BY project ORDER BY min(position)"""
        ):
            if is_folder(key):
                folders[common_spelling(path_of(key))].append(key)
        return folders

    @cached_property
    def _merged(self) -> set[str]:
        return {key for (key,) in self._view.rows("SELECT former FROM aliases WHERE by_hand AND position <= :position")}

    @cached_property
    def _unmerged_aliases(self) -> dict[str, str]:
        return {former: key for former, key in self._aliases.items() if former not in self._merged}

    @cached_property
    def _adoptions(self) -> dict[str, str]:
        return dict(self._view.rows(f"SELECT former, family FROM adoptions WHERE {VISIBLE}"))


def _listed(ids: list[str]) -> str:
    more = len(ids) - _CANDIDATES_NAMED
    return ", ".join(ids[:_CANDIDATES_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _followed(renames: Mapping[str, str], key: str) -> str:
    while key in renames:
        key = renames[key]
    return key


def _all_keys(renames: Mapping[str, str], key: str) -> tuple[str, ...]:
    current = _followed(renames, key)
    return current, *(former for former in renames if _followed(renames, former) == current)
