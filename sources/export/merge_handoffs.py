"""Pairs another log's handoffs with those held here.

A handoff's event id comes from a digest under its own log's salt. So one file, imported on two machines, has two ids,
and only its digest under the other's salt tells that they are twins.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from continuity.commands.state import State
from continuity.events.envelope import Envelope, decode
from continuity.events.log import Log, Selection
from continuity.events.types import HandoffSaved


class _Edition(NamedTuple):
    id: str
    at: int
    digests: set[str]  # of the text as it was saved and as it now stands, under either salt


class HandoffTwins:
    def __init__(
        self,
        log: Log,
        their_salt: str,
        their_ids: Collection[str],
        project_key: Callable[[str], str],
        erased_at: Mapping[str, int],
    ) -> None:
        self._digesters = State(log.salt).digest, State(their_salt).digest
        self._project_key = project_key
        self._erased_at = erased_at
        self._paired = set(their_ids)
        self.pairs: dict[str, str] = {}  # their id, and that of its twin here
        self._editions: dict[tuple[str, str | None], list[_Edition]] = defaultdict(list)
        for record in log.scan(Selection(types=[HandoffSaved.type])):
            envelope, saved, _ = decode(record)
            if isinstance(saved, HandoffSaved):
                self.add(envelope, saved)

    def local_id(self, their_id: str) -> str:
        return self.pairs.get(their_id, their_id)

    def add(self, envelope: Envelope, saved: HandoffSaved) -> None:
        self._editions_of(envelope, saved).append(_Edition(envelope.id, envelope.occurred_at, self._digests(saved)))

    def pair(self, envelope: Envelope, saved: HandoffSaved, *, erased: bool) -> None:
        """Look for its twin. A return to the text of an earlier edition is a new one, unless either was erased."""
        digests, editions = self._digests(saved), self._editions_of(envelope, saved)
        replaced = self.local_id(saved.replaces or "")
        start = next((index + 1 for index, each in enumerate(editions) if each.id == replaced), 0)
        for index, edition in enumerate(editions):
            may_pair = index >= start or erased or edition.id in self._erased_at
            if may_pair and edition.id not in self._paired and edition.digests & digests:
                self._paired.add(edition.id)
                self.pairs[envelope.id] = edition.id
                return

    def is_outdated(self, envelope: Envelope, saved: HandoffSaved) -> bool:
        """Whether saving it would replace a later edition, or bring back a handoff that was forgotten after it."""
        editions = self._editions_of(envelope, saved)
        if not editions or stated_id(saved) is None:
            return False
        if any(self._erased_at.get(edition.id, -1) >= envelope.occurred_at for edition in editions):
            return True
        latest = editions[-1]
        follows = saved.replaces is not None and self.local_id(saved.replaces) == latest.id
        # Of two with one time, both logs pick the same.
        return not follows and (envelope.occurred_at, envelope.id) < (latest.at, latest.id)

    def _editions_of(self, envelope: Envelope, saved: HandoffSaved) -> list[_Edition]:
        return self._editions[self._project_key(envelope.project or ""), stated_id(saved)]

    def _digests(self, saved: HandoffSaved) -> set[str]:
        return {saved.digest, *(digest(saved.body.markdown.strip()) for digest in self._digesters if saved.body)}


def stated_id(saved: HandoffSaved) -> str | None:
    """None for a handoff that goes by its digest, which each log makes for itself."""
    return None if saved.handoff_id == saved.digest else saved.handoff_id
