"""Makes a restore, keeps a copy of it in the home, and records what an agent was told."""

from collections.abc import Mapping, Sequence
from typing import Any

from continuity.analysis.text.cleaning import clean
from continuity.api.reading.recall import query_vector
from continuity.api.request import count_of, query_text
from continuity.api.store import Store, Within
from continuity.commands.annotations import RecordServed
from continuity.events.envelope import random_key
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.marks import Mark, reference_to
from continuity.events.types import RestoreServed
from continuity.projections.disk.leftovers import keep_restore_output
from continuity.queries.restore.latest_work import Ground
from continuity.queries.restore.layout import Restore
from continuity.queries.restore.request import RestoreRequest, restore_for
from continuity.queries.scope import Scope
from continuity.queries.segments import project_of_family


def restore(
    store: Store,
    message: str | None,
    budget: int | None,
    full: bool,
    after: str | None,
    branch: str | None,
    within: Within,
    record_for: str | None = None,
) -> Restore:
    if after not in (None, "compaction"):
        raise ContinuityError(f"after: expected 'compaction' or nothing, got {after!r:.40}")
    text = "" if full or after or message is None else query_text("message", message)
    request = RestoreRequest(
        message=text,
        vector=query_vector(store, text) if text.strip() else None,
        budget=count_of("budget", budget),
        full=full,
        after_compaction=after is not None,
        branch=branch and clean(branch),
    )
    if record_for is None:
        return _restore(store, request, within)
    return _recorded_restore(store, request, within, record_for)


def restore_while_compacting(store: Store, budget: int, within: Within) -> Restore:
    request = RestoreRequest("", None, budget, full=False, after_compaction=True, branch=None, compacting=True)
    return _restore(store, request, within)


def restore_at_start(store: Store, budget: int, branch: str | None, ground: Ground, within: Within) -> Restore:
    request = RestoreRequest("", None, budget, False, False, branch and clean(branch), ground=ground)
    return _restore(store, request, within)


def _restore(store: Store, request: RestoreRequest, within: Within) -> Restore:
    def restore_and_keep(scope: Scope) -> Restore:
        restored = restore_for(scope, request)
        _keep_output(store, restored.text)
        return restored

    return store.ask(restore_and_keep, *within)


def _recorded_restore(store: Store, request: RestoreRequest, within: Within, session_id: str) -> Restore:
    def restore_and_place(scope: Scope) -> tuple[Restore, int, str | None, str | None]:
        project = scope.project or (project_of_family(scope, scope.family) if scope.family else None)
        restored = restore_for(scope, request)
        _keep_output(store, restored.text)
        return restored, scope.view.position, project, scope.family

    restored, position, project, family = store.ask(restore_and_place, *within)
    served = RestoreServed(
        occasion="restore",
        basis=restored.basis,
        as_of=position,
        shown=_references(store, restored.marks),
        tokens=restored.tokens,
        confidence=restored.confidence,
    )
    store.record([RecordServed.of(served=served, project=project, family=family, session_id=session_id)])
    return restored


def _references(store: Store, marks: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, (reference_to(store.log, Mark.read(mark)) for mark in marks)))


def explain(store: Store, message: str, within: Within) -> dict[str, tuple[float, Mapping[str, float]]]:
    """By mark, the score and the signals of the sections and the turns that a restore for the message weighs."""
    from continuity.queries.restore.for_message import rank_both

    vector = query_vector(store, message)
    sections, turns = store.ask(lambda scope: rank_both(scope, message, vector), *within)
    by_mark = {each.section.mark: (each.score, each.signals) for each in (*sections.matches, *sections.near_misses)}
    return by_mark | {each.turn.mark: (each.score, each.signals) for each in turns.matches}


def _keep_output(store: Store, text: str) -> None:
    # Written while the tables are being read, so that an erasure, which waits for readers, comes after it.
    try:
        keep_restore_output(store.home, text)
    except StoreError as error:
        store.diagnostics.log("warning", "restore_output_not_written", cause=str(error))


def record_served(
    store: Store, marks: Sequence[str], project: str | None, session_id: str | None, key: str | None, **facts: Any
) -> bool:
    served = RestoreServed(as_of=store.log.tip().position, shown=_references(store, marks), **facts)
    command = RecordServed.of(served=served, project=project, session_id=session_id, request_id=key or random_key())
    [outcome] = store.handle([command])
    return not outcome.duplicate
