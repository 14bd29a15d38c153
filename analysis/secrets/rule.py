"""A rule finds secrets by what stands before them."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from continuity.analysis.secrets.quoting import Span


class Rule(NamedTuple):
    hint: str  # a substring without which the pattern cannot match
    lead: str  # a pattern for what stands before the secret; like the hint, it reads lower-cased text
    # Given the text, a match of the lead, and the end of the string or line that it stands in.
    read: Callable[[str, re.Match[str], int], Iterable[Span]]
    # The lead begins after the hint. So several rules share one long pattern, and a hook compiles it only once.
    follows_hint: bool = False

    def leads(self, folded: str) -> Iterator[re.Match[str]]:
        pattern = re.compile(self.lead)
        if not self.follows_hint:
            yield from pattern.finditer(folded)
            return
        position = 0
        while (position := folded.find(self.hint, position)) >= 0:
            position += len(self.hint)
            if lead := pattern.match(folded, position):
                yield lead
                position = lead.end()
