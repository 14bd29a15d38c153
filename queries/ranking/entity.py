"""Steers the ranking of sections towards an entity: the one that the message names, or else the active one."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from continuity.analysis.text.english import SMALL_TALK
from continuity.analysis.text.terms import terms
from continuity.projections.tables.handoffs import LATEST_VERSION, NEWEST_FIRST, HandoffSection
from continuity.queries.ranking.corpus import Corpus
from continuity.queries.ranking.index_arrays import Array
from continuity.queries.ranking.query import Query
from continuity.queries.scope import Scope

# How much of an entity's work each section tells. One under a heading of the author's own is in between.
_TELLS = {"WORK": 1.0, "THREADS": 0.9, "DECISIONS": 0.8, "FILES": 0.3, "CONTEXT": 0.1, "STATE": 0.1}
_TELLS_UNDER_ANOTHER_HEADING = 0.7
_EACH_HANDOFF_BACK = 0.85
_MENTION = 0.5  # of what it is worth to be in the entity's own handoff
_SHORTLIST_LEAD, _SHORTLIST_LEAD_ALONE = 2, 100
_RESUMING = "resume restore pick session previous left where stopped carry start"


class Steering:
    """With no entity it steers nothing."""

    def __init__(self, scope: Scope, corpus: Corpus, query: Query, active: str | None) -> None:
        entities = scope.view.rows(
            f"""SELECT position, entity FROM handoffs
                WHERE entity IS NOT NULL AND {scope.where_handoffs} AND {LATEST_VERSION} {NEWEST_FIRST}""",
            **scope.values,
        )
        said = set(terms(query.text))
        known = {name.casefold(): set(terms(name)) for name in {active or "", *(name for _, name in entities)}}
        named = {name for name, words in known.items() if words and words <= said}
        names = named or ({active.casefold()} if active else set())
        self._names = [known[name] for name in names if known[name]]
        own = [position for position, name in entities if name.casefold() in names]
        self._handoffs_back = {position: index for index, position in enumerate(own)}
        self._is_alone = bool(own) and not said.difference(_filler(), *self._names)
        # Where every handoff is the entity's, that tells none from another.
        self.own: Array = np.isin(corpus.column("position"), own)
        self._tells_apart = not self.own.all()

    @property
    def answers(self) -> Array:
        """By slot, the sections that match whatever their words: the entity's own, if nothing else is asked."""
        found: Array = self.own & self._is_alone
        return found

    def lead(self, corpus: Corpus) -> Array:
        """By slot, a head start for the shortlist."""
        if not self._is_alone:
            return np.float32(_SHORTLIST_LEAD) * self.own
        back = [self._handoffs_back.get(position, 0) for position in corpus.column("position").tolist()]
        lead: Array = _SHORTLIST_LEAD_ALONE * self.own * _EACH_HANDOFF_BACK ** np.array(back)
        return lead

    def signals(self, sections: Sequence[HandoffSection]) -> dict[str, Array]:
        signals = {"entity": np.array([self._belonging(section) for section in sections])} if self._tells_apart else {}
        if self._is_alone:
            signals["the entity's work"] = np.array([self._work(section) for section in sections])
        return signals

    def _belonging(self, section: HandoffSection) -> float:
        if section.handoff in self._handoffs_back:
            return 1
        held = set(terms(section.text)) if self._names else set()
        return _MENTION * any(words <= held for words in self._names)

    def _work(self, section: HandoffSection) -> float:
        if (back := self._handoffs_back.get(section.handoff)) is None:
            return 0
        # However old, it stays ahead of a section that only repeats the entity's name.
        return _TELLS.get(section.name, _TELLS_UNDER_ANOTHER_HEADING) * (1 + _EACH_HANDOFF_BACK**back) / 2


@cache
def _filler() -> frozenset[str]:
    return frozenset(terms(" ".join((*SMALL_TALK, _RESUMING))))
