"""Before a tool edits a file: what earlier sessions decided or were told about it, once for each file and session."""

# It runs before every edit, so it does without pydantic, pathlib and typing, and loads the rest once it has a note.
# ruff: noqa: PTH111
import os
import re
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing

from continuity.analysis.text.cleaning import clean
from continuity.analysis.text.tokens import count_tokens
from continuity.capture.spool import Note, Served, Spool
from continuity.hosts.hooks.start_worker import wake_worker
from continuity.queries.files import bare_tables
from continuity.queries.files.before_edit import FileNote, ProjectNotes, fitting, has_notes, text_of
from continuity.queries.files.paths import joined
from continuity.settings_file import is_off, read_plainly, split_commas

SETTING = "inject_before_edit"

_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_MOST_FILES = 50
_LONGEST_PATH = 4096


def edit_context(home: str, note: Note, arguments: object, is_left_to_another: Callable[[], bool]) -> str:
    paths = [joined(os.path.expanduser(path), clean(note.directory)) for path in _files_in(arguments)]
    if not (paths := _with_notes(home, paths)):
        return ""
    settings = read_plainly(home, (SETTING, "excluded_projects", "log_url", "timezone"))
    if is_off(settings.get(SETTING)):
        return ""
    if is_shared := bool(settings.get("log_url")):  # only its server knows what another machine has forgotten
        from continuity.hosts.hooks.deadline import with_access

        with_access(home, lambda access: access.catch_up())
    if (db := bare_tables.open_tables(home)) is None:
        return ""
    with closing(db):
        reached = bare_tables.reached_by(db)
        if not reached or not (is_shared or bare_tables.still_stands(home, *reached)):
            wake_worker(home)  # it brings the tables up to date, for the next edit
            return ""
        keys = bare_tables.project_keys(db, clean(note.session), clean(note.directory))
        found = _notes_by_file(db, keys, note, paths, settings.get("excluded_projects")) if keys else {}

    spool, day = Spool(home), _calendar(settings.get("timezone"))
    chosen = fitting((notes for file, notes in found.items() if not spool.was_told(note.session, file)), day)
    if not chosen or is_left_to_another():
        return ""
    # Of several registrations of the hook, the one that claims the first file speaks.
    files = list(dict.fromkeys(each.file for each in chosen))
    if (key := spool.claim_telling(note.session, files[0])) is None:
        return ""
    claimed = {files[0], *(file for file in files[1:] if spool.claim_telling(note.session, file))}
    chosen = [each for each in chosen if each.file in claimed]
    text = text_of(chosen, day)
    shown = list(dict.fromkeys(each.turn for each in chosen))
    note.served = Served(key=key, project=keys[0], as_of=reached[0], shown=shown, tokens=count_tokens(text))
    spool.add(note)
    wake_worker(home)
    return text


def _files_in(arguments: object) -> list[str]:
    """Claude Code names one file. Codex gives a patch, be it from a call, a script or a command."""
    fields = arguments if isinstance(arguments, dict) else {"input": arguments}
    named = [fields.get(key) for key in ("file_path", "notebook_path")]
    patches = (fields.get(key) for key in ("command", "input", "patch"))
    named += [path.strip() for patch in patches if isinstance(patch, str) for path in _PATCHED_FILE.findall(patch)]
    paths = (clean(path) for path in named if isinstance(path, str) and 0 < len(path) <= _LONGEST_PATH)
    return list(dict.fromkeys(paths))[:_MOST_FILES]


def _with_notes(home: str, paths: list[str]) -> list[str]:
    """Most edits end here."""
    if not paths or (db := bare_tables.open_tables(home)) is None:
        return []
    with closing(db):
        return [path for path in paths if has_notes(db, path)]


def _notes_by_file(
    db: sqlite3.Connection, keys: list[str], note: Note, paths: list[str], excluded: object
) -> dict[str, list[FileNote]]:
    directory = clean(note.directory)
    top = bare_tables.top_of(directory)
    known = ProjectNotes(db, keys)
    # A worktree that no session has begun in is the project's too, unlike a repository that the agent has gone on to.
    if top and known.checkouts.relative(top) == joined(top) and bare_tables.project_keys(db, "", top) == keys:
        known = ProjectNotes(db, keys, [top])
    files = {path: _relative(known, path) for path in paths}
    found = {file: notes for file in files.values() if (notes := known.on(file, clean(note.session)))}
    if not found or not excluded:
        return found

    from continuity.sources.projects import Projects

    entries = split_commas(excluded)
    projects = Projects(excluded=[str(each) for each in entries] if isinstance(entries, list) else [])
    if projects.excludes_keys(keys) or projects.holds_any([directory, *paths]):
        return {}
    families = {each.family for notes in found.values() for each in notes}
    hidden = {family for family, begun in known.beginnings if family in families and projects.holds_any([begun])}
    return {file: [each for each in notes if each.family not in hidden] for file, notes in found.items()}


def _relative(known: ProjectNotes, path: str) -> str:
    """The log knows a folder by its real path, and the host may have come to it through a link."""
    relative = known.checkouts.relative(path)
    if relative == path and os.path.isabs(path):  # noqa: PTH117
        real = joined(os.path.realpath(path))
        return path if (through_links := known.checkouts.relative(real)) == real else through_links
    return relative


def _calendar(timezone: object) -> Callable[[int], str]:
    if not timezone:
        return lambda at: time.strftime("%Y-%m-%d", time.localtime(at / 1000))
    from datetime import datetime
    from zoneinfo import ZoneInfo

    return lambda at: f"{datetime.fromtimestamp(at / 1000, ZoneInfo(str(timezone))):%Y-%m-%d}"
