"""Giving back the little that matters."""

from collections.abc import Mapping, Sequence
from typing import Literal

from continuity.analysis.text.cleaning import clean
from continuity.api.arguments import count_of, query_text
from continuity.api.recalling import Recalling
from continuity.commands.annotations import RecordServed
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.marks import Mark, reference_to
from continuity.events.types import RestoreServed
from continuity.projections.disk.leftovers import keep_restore_output
from continuity.queries.restore.layout import Restore
from continuity.queries.restore.recent_work import Focus, focus
from continuity.queries.restore.request import RestoreRequest, restore
from continuity.queries.scope import AsOf, Scope


class Restoring(Recalling):
    def restore(
        self,
        message: str | None = None,
        project: str | None = None,
        family: str | None = None,
        budget: int | None = None,
        full: bool = False,
        after: Literal["compaction"] | None = None,
        as_of: AsOf = None,
        *,
        branch: str | None = None,
    ) -> Restore:
        """What an agent needs to go on: what matches the message, or with none the latest work, on `branch` if any."""
        if after not in (None, "compaction"):
            raise ContinuityError(f"after: expected 'compaction' or nothing, got {after!r:.40}")
        text = "" if full or after or message is None else query_text("message", message)
        request = RestoreRequest(
            message=text,
            vector=self._query_vector(text) if text.strip() else None,
            budget=count_of("budget", budget),
            full=full,
            after_compaction=after is not None,
            branch=branch and clean(branch),
        )

        def restore_and_keep(scope: Scope) -> Restore:
            restored = restore(scope, request)
            self._keep_output(restored.text)
            return restored

        return self._store.ask(restore_and_keep, as_of, project, family)

    def entity(self, project: str | None = None, *, as_of: AsOf = None) -> Focus:
        """The active entity and the three hottest concepts."""
        return self._store.ask(focus, as_of, project)

    def _explain(
        self, message: str, project: str | None, family: str | None, as_of: AsOf
    ) -> dict[str, tuple[float, Mapping[str, float]]]:
        """By mark, the score and the signals of the sections and the turns that a restore for the message weighs."""
        from continuity.queries.restore.for_message import rank_both

        vector = self._query_vector(message)
        sections, turns = self._store.ask(lambda scope: rank_both(scope, message, vector), as_of, project, family)
        by_mark = {each.section.mark: (each.score, each.signals) for each in (*sections.matches, *sections.near_misses)}
        return by_mark | {each.turn.mark: (each.score, each.signals) for each in turns.matches}

    def _keep_output(self, text: str) -> None:
        # Written while the tables are being read, so that an erasure, which waits for readers, comes after it.
        try:
            keep_restore_output(self._store.home, text)
        except StoreError as error:
            self._store.diagnostics.log("warning", "restore_output_not_written", cause=str(error))

    def _record_served(
        self,
        occasion: str,
        basis: str,
        marks: Sequence[str],
        tokens: int,
        confidence: str | None = None,
        *,
        project: str | None,
        session_id: str | None = None,
    ) -> None:
        """Note what an agent has just been told, by reference."""
        log = self._store.log
        shown = tuple(filter(None, (reference_to(log, Mark.read(mark)) for mark in marks)))
        served = RestoreServed(
            occasion=occasion, basis=basis, as_of=log.tip().position, shown=shown, tokens=tokens, confidence=confidence
        )
        self._store.handle([RecordServed.of(served=served, project=project, session_id=session_id)])
