"""What is kept from an agent: the excluded projects and folders, other people's chats, and all that is an owner's."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from continuity.commands.identity import KEYLESS
from continuity.events.owners import Owner
from continuity.events.project_keys import is_remote, path_of
from continuity.projections.view import NO_FAMILY, Hidden
from continuity.queries.chats import all_families, chat_families
from continuity.queries.directories import beginnings
from continuity.queries.scope import Scope
from continuity.sources.projects import Projects


def hidden_from_agents(scope: Scope, projects: Projects, *, chats: bool) -> Hidden:
    """`chats` lets them through."""
    excluded = _excluded(scope, projects) if projects.exclusions else Hidden()
    if chats:
        return excluded
    of_owners = frozenset(key for (key,) in scope.view.rows("SELECT project FROM projects") if Owner.of_key(key))
    return excluded._replace(projects=excluded.projects | of_owners, families=excluded.families | chat_families(scope))


def hidden_from_chat(scope: Scope, projects: Projects, chat: str, project: str, patterns: Sequence[str]) -> Hidden:
    """All but the chat's own family and the families that match, and every project but theirs and `project`.

    `session:*` stands for the sessions of the other hosts, and for what was saved for no family.
    """
    names, chats, families = scope.names, chat_families(scope), all_families(scope)

    def is_shown(key: str) -> bool:
        if key.startswith(KEYLESS) and key in chats:  # a chat whose key is unknown may be anyone's
            return key in patterns
        return any(fnmatchcase(key, pattern) for pattern in patterns)

    shown = {key for key in families if names.family(key) == chat or is_shown(names.family(key))}
    others = families - shown | hidden_from_agents(scope, projects, chats=True).families
    barred = hidden_from_agents(scope, projects, chats=False).projects
    if is_shown(f"{KEYLESS}*"):
        return Hidden(barred, others)
    places = scope.view.rows("SELECT DISTINCT family, project FROM segments")
    own = {names.project(each) for each in (project, *(place for family, place in places if family in shown))}
    elsewhere = {key for each in names.projects if each not in own for key in names.project_keys(each)}
    return Hidden(barred | elsewhere, others | {NO_FAMILY})


def joined_to(chat: str, joined_chats: Iterable[Sequence[str]]) -> list[str]:
    """The patterns in each list of that setting which has one for this key."""
    return [pattern for each in joined_chats if any(fnmatchcase(chat, one) for one in each) for pattern in each]


def _excluded(scope: Scope, projects: Projects) -> Hidden:
    names, begun, excludes = scope.names, beginnings(scope), cache(projects.excludes)
    directories = defaultdict(set)
    for each in begun:
        directories[each.project].add(each.directory)
    whole = [
        keys for keys in map(names.project_keys, names.projects) if _is_excluded(keys, directories[keys[0]], projects)
    ]
    families = {each.family for each in begun if excludes(each.directory)}
    return Hidden(
        frozenset(key for keys in whole for key in keys),
        frozenset(key for family in families for key in names.family_keys(family)),
    )


def _is_excluded(keys: tuple[str, ...], directories: Collection[str], projects: Projects) -> bool:
    """Whether the project's own folder is. An older store has no key for the folder of a repository with a remote."""
    if projects.excludes_keys(keys):
        return True
    folders = {*map(path_of, keys), *directories}
    if not directories and all(map(is_remote, keys)):
        return not projects.excluded_remotes.isdisjoint(keys)

    def is_subfolder(directory: str) -> bool:
        checkout = projects.checkout_at(directory)
        above = folders.intersection(map(str, Path(directory).parents))
        if not set(keys).isdisjoint(checkout.keys):
            above.add(checkout.folder)
        return not all(map(projects.excludes, above))

    return any(projects.excludes(directory) and not is_subfolder(directory) for directory in directories)
