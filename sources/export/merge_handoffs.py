"""Pairs another log's handoffs with those held here.

A handoff's event id comes from a digest under its own log's salt. So one file, imported on two machines, has two ids,
and only its digest under the other's salt tells that they are twins.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from continuity.analysis.handoffs.sections import sections_at, stored_bounds
from continuity.commands.state import State
from continuity.events.envelope import Envelope, decode
from continuity.events.log import Log, Selection
from continuity.events.marks import Reference
from continuity.events.types import HandoffSaved

Span = tuple[int, int]


class _Version(NamedTuple):
    id: str
    at: int
    digests: set[str]  # of the text as it was saved and as it now stands, under either salt
    saved: HandoffSaved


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
        self._copies: dict[str, tuple[HandoffSaved, HandoffSaved]] = {}  # by their id: theirs, and its twin
        self._versions: dict[tuple[str, str | None], list[_Version]] = defaultdict(list)
        for record in log.scan(Selection(types=[HandoffSaved.type])):
            envelope, saved, _ = decode(record)
            if isinstance(saved, HandoffSaved):
                self.add(envelope, saved)

    def local_id(self, their_id: str) -> str:
        return self.pairs.get(their_id, their_id)

    def local_passage(self, theirs: Reference, span: Span | None = None) -> tuple[Reference, Span | None] | None:
        """Where their handoff, section or span is here. None if a twin was split so that no one section holds it."""
        here = Reference(self.local_id(theirs.event), theirs.ordinal)
        if not theirs.ordinal or theirs.event not in self._copies:
            return here, span
        their_texts, my_texts = map(_section_texts, self._copies[theirs.event])
        if their_texts == my_texts or not my_texts or theirs.ordinal > len(their_texts):
            return here, span
        section = their_texts[theirs.ordinal - 1]
        quote = section[slice(*span)] if span else section
        # The same section goes before one that holds its words, and a near one before a far one.
        holders = [
            (text != section, abs(ordinal - theirs.ordinal), ordinal, text)
            for ordinal, text in enumerate(my_texts, 1)
            if quote in text
        ]
        if not holders:  # an erasure may have changed the words on one side
            return (here, span) if len(my_texts) == len(their_texts) else None
        *_, ordinal, text = min(holders)
        start = text.index(quote)
        return Reference(here.event, ordinal), span if text == section else (start, start + len(quote))

    def add(self, envelope: Envelope, saved: HandoffSaved) -> None:
        version = _Version(envelope.id, envelope.occurred_at, self._digests(saved), saved)
        self._versions_of(envelope, saved).append(version)

    def pair(self, envelope: Envelope, saved: HandoffSaved, *, erased: bool) -> None:
        """Look for its twin. A return to the text of an earlier version is a new one, unless either was erased."""
        digests, versions = self._digests(saved), self._versions_of(envelope, saved)
        previous = self.local_id(saved.replaces or "")
        start = next((index + 1 for index, each in enumerate(versions) if each.id == previous), 0)
        for index, version in enumerate(versions):
            may_pair = index >= start or erased or version.id in self._erased_at
            if may_pair and version.id not in self._paired and version.digests & digests:
                self._paired.add(version.id)
                self.pairs[envelope.id] = version.id
                self._copies[envelope.id] = saved, version.saved
                return

    def is_outdated(self, envelope: Envelope, saved: HandoffSaved) -> bool:
        """Whether saving it would replace a later version, or bring back a handoff that was forgotten after it."""
        versions = self._versions_of(envelope, saved)
        if not versions or stated_id(saved) is None:
            return False
        if any(self._erased_at.get(version.id, -1) >= envelope.occurred_at for version in versions):
            return True
        latest = versions[-1]
        follows = saved.replaces is not None and self.local_id(saved.replaces) == latest.id
        # Of two with one time, both logs pick the same.
        return not follows and (envelope.occurred_at, envelope.id) < (latest.at, latest.id)

    def _versions_of(self, envelope: Envelope, saved: HandoffSaved) -> list[_Version]:
        return self._versions[self._project_key(envelope.project or ""), stated_id(saved)]

    def _digests(self, saved: HandoffSaved) -> set[str]:
        return {saved.digest, *(digest(saved.body.markdown.strip()) for digest in self._digesters if saved.body)}


def _section_texts(saved: HandoffSaved) -> list[str]:
    if saved.body is None:
        return []
    markdown = saved.body.markdown
    return [section.text for section in sections_at(markdown, stored_bounds(markdown, saved.body.bounds))]


def stated_id(saved: HandoffSaved) -> str | None:
    """None for a handoff that goes by its digest, which each log makes for itself."""
    return None if saved.handoff_id == saved.digest else saved.handoff_id
