"""A rule finds secrets by what stands before them."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from continuity.analysis.secrets.quoting import Span


class Rule(NamedTuple):
    hint: str  # a substring without which the pattern cannot match
    lead: str  # a pattern for what stands before the secret; like the hint, it reads lower-cased text
    # Given the text, a match of the lead, and the end of the string or line that it stands in.
    read: Callable[[str, re.Match[str], int], Iterable[Span]]
