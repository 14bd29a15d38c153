"""A line of a derived text, which carries the marks of the turns that it quotes apart from its words."""

from collections.abc import Iterable
from typing import NamedTuple


class Line(NamedTuple):
    words: str
    marks: tuple[str, ...] = ()
    remark: str = ""  # goes after the marks

    @property
    def citation(self) -> str:
        return f"[{', '.join(self.marks)}]" if self.marks else ""

    def after(self, prefix: str) -> "Line":
        return self._replace(words=prefix + self.words)

    def __str__(self) -> str:
        return " ".join(filter(None, (self.words, self.citation, self.remark)))


def join_lines(lines: Iterable[Line]) -> str:
    return "\n".join(map(str, lines))
