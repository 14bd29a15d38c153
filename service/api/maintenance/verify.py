"""Checks the hash chain, the head rows and the projections."""

import re

from continuity.api.forgetting.sweep import try_sweep
from continuity.api.store import Store
from continuity.commands.maintenance.verify import BrokenChainError, Chain
from continuity.events.backends.sqlite_log import SqliteLog
from continuity.events.errors import ContinuityError
from continuity.events.types import Model
from continuity.projections.engine.table_runner import Progress


class Verification(Model):
    ok: bool
    events: int  # how many are sound, counted from the first
    head: str  # the hash of the last of those
    bad_position: int | None
    problems: list[str]


def verify(store: Store, head: str | None, repair: bool, progress: Progress | None) -> Verification:
    wanted = None if head is None else _head_hash(head)
    log = store.log
    chain, total = Chain(log), log.tip().position
    holds_head = not wanted or chain.tip.hash.startswith(wanted)
    bad_position = None
    try:
        for page in chain.pages():
            holds_head = holds_head or any(record.envelope.hash.startswith(wanted or "") for record in page)
            if progress:
                progress(min(chain.tip.position, total), total)
    except BrokenChainError as error:
        bad_position, problems = error.position, [str(error)]
    else:
        problems = [] if holds_head else ["no event has the given head hash: the log was shortened or rewritten"]
        problems += _derived_problems(store, chain, repair, progress)
    return Verification(
        ok=not problems,
        events=chain.tip.position,
        head=chain.tip.hash,
        bad_position=bad_position,
        problems=problems,
    )


def _derived_problems(store: Store, chain: Chain, repair: bool, progress: Progress | None) -> list[str]:
    from continuity.projections.engine.check import differences

    if isinstance(store.log, SqliteLog) and (damage := store.log.file_damage()):
        return [f"log.db is damaged ({damage}), but not its events; `continuity backup` makes a sound copy"]
    wrong_heads = store.writer.wrong_heads(chain, repair=repair)
    store.files.note_missing()  # a replay that was killed leaves files missing, and any flush brings them back
    found = differences(store.log, store.views, store.files, progress)
    if repair and found:
        store.views.discard()
        found = differences(store.log, store.views, store.files, progress)
    problems = [f"{projector}: {output} {problem}" for projector, output, problem in found]
    if wrong_heads and not repair:
        problems.append(f"{len(wrong_heads):,} of the log's head rows differ from its events")
    problems = [f"{problem}; `continuity verify --repair` rebuilds it" for problem in problems]
    if not try_sweep(store, patient=True):
        problems.append("an erasure is pending; close the programs that are reading the store")
    return problems


def _head_hash(given: str) -> str:
    if not isinstance(given, str) or not re.fullmatch(r"[0-9a-f]{16,64}", digits := given.strip().lower()):
        raise ContinuityError("head: expected the hash that `verify` printed, or at least its first 16 digits")
    return digits
