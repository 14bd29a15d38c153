"""A rule finds secrets by what stands before them."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from continuity.analysis.secrets.quoting import Span


class Rule(NamedTuple):
    hint: str  # a substring without which the pattern cannot match
    lead: str  # a pattern for what stands before the secret; like the hint, it reads lower-cased text
    # Given the text, a match of the lead, and the end of the string or line that it stands in.
    read: Callable[[str, re.Match[str], int], Iterable[Span]]
    # A short pattern after which the lead begins. So rules can share a long lead, and a hook compiles it only once.
    opening: str = ""

    def leads(self, folded: str, part: Span) -> Iterator[re.Match[str]]:
        if not self.opening:
            return _compiled(self.lead).finditer(folded, *part)
        return self._leads_after_openings(folded, *part)

    def _leads_after_openings(self, folded: str, position: int, end: int) -> Iterator[re.Match[str]]:
        while opening := _compiled(self.opening).search(folded, position, end):
            position = opening.end()
            if lead := _compiled(self.lead).match(folded, position):
                yield lead
                position = lead.end()


_compiled = cache(re.compile)
