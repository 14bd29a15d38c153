"""Knows Continuity's files by their name and content, in a home that has no list of them, as 0.1.0 left it."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from glob import iglob
from pathlib import Path

import orjson

from continuity.analysis.text.patterns import lazy_pattern
from continuity.events.atomic_file import unfinished_name
from continuity.events.envelope import facts_of
from continuity.events.log import Log, Selection
from continuity.events.types import HandoffSaved
from continuity.projections.disk.atomic import starts_with
from continuity.projections.files.handoffs import handoff_path
from continuity.projections.files.lattice import has_own_layout

_PLACES = ("lattices/*", "overlays/*/*", "state/*/*", "handoffs/*/*")
_SEGMENT = r"\d{8}-[0-9a-f]{12}"
_PROJECT = r"[a-z0-9-]+-[0-9a-f]{8}"
_OWN_NAME = lazy_pattern(
    rf"lattices/{_SEGMENT}\.(?:lattice\.json|recap\.txt)|overlays/conversation-[a-z]+/{_SEGMENT}\.yaml"
    rf"|state/{_PROJECT}/warm_restore_index\.json|handoffs/{_PROJECT}/HANDOFF_S\d+(?:-\d+)?\.md"
)


def unlisted_files(home: Path, log: Log, passed_over: Collection[str] = ()) -> Iterator[str]:
    handoffs, indexes = [], []
    # Paths stay text until they are wanted, as there may be tens of thousands.
    names = (name for each in _PLACES for name in iglob(each, root_dir=home, include_hidden=True))  # noqa: PTH207
    for path in {name.replace(os.sep, "/") for name in names}.difference(passed_over):
        file = home / path
        finished = unfinished_name(file.name)
        if not _OWN_NAME.fullmatch(f"{path.rpartition('/')[0]}/{finished or file.name}"):
            continue
        if finished or has_own_layout(file):
            yield path
        elif path.startswith("handoffs/"):
            handoffs.append(path)
        elif starts_with(file, rb'\{"format":1,"project":"'):
            indexes.append(file)
            yield path
    if handoffs:
        # A handoff's file is its bare Markdown, so only the log or an index can vouch for it.
        claims = _handoffs_in_log(log) | _handoffs_in_indexes(indexes)
        own = {handoff_path(*claim, index) for claim, count in claims.items() for index in range(1, count + 1)}
        yield from (path for path in handoffs if path.removeprefix("handoffs/") in own)


def _handoffs_in_log(log: Log) -> Counter[tuple[str, int]]:
    """How many handoffs claim each number in each project."""
    saved = ((each.project or "", facts_of(each)) for each, _ in log.scan(Selection(types=[HandoffSaved.type])))
    return Counter(claim[:2] for claim in {(project, facts["number"], facts["handoff_id"]) for project, facts in saved})


def _handoffs_in_indexes(files: list[Path]) -> Counter[tuple[str, int]]:
    """These may be of a later log than the one that is there now."""
    claims = Counter[tuple[str, int]]()
    for file in files:
        with suppress(OSError, ValueError, KeyError, TypeError):
            index = orjson.loads(file.read_bytes())
            claims.update((index["project"], each["session"]) for each in index["handoffs"] if not each["derived"])
    return claims
