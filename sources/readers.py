"""Every format that can be imported. A file goes to the first reader that recognises it."""

from collections.abc import Iterator
from contextlib import contextmanager

from continuity.analysis.documents import LimitError, exhaustion_as_limit
from continuity.sources.bond_state import BOND_STATE
from continuity.sources.claude_code import CLAUDE_CODE
from continuity.sources.codex import CODEX
from continuity.sources.exports import EXPORTS
from continuity.sources.handoff_files import HANDOFF_FILES
from continuity.sources.lossless_claw import LOSSLESS_CLAW
from continuity.sources.openclaw import OPENCLAW
from continuity.sources.openclaw_store import OPENCLAW_STORE
from continuity.sources.pi import PI
from continuity.sources.reader import Item, Reader, Source
from continuity.sources.sigma import SIGMA
from continuity.sources.turn_lines import TURN_LINES

_FORMATS = (
    EXPORTS,
    CLAUDE_CODE,
    CODEX,
    OPENCLAW,
    PI,
    OPENCLAW_STORE,
    LOSSLESS_CLAW,
    TURN_LINES,
    SIGMA,
    BOND_STATE,
    HANDOFF_FILES,
)


@contextmanager
def _limits_fail_the_file() -> Iterator[None]:
    """A limit that a reader does not report itself costs the one file, as a failure to read it does."""
    try:
        with exhaustion_as_limit():
            yield
    except LimitError as error:
        raise OSError(str(error)) from None


def _guarded(reader: Reader) -> Reader:
    def read(source: Source) -> Iterator[Item]:
        with _limits_fail_the_file():
            yield from reader.read(source)

    return Reader(reader.name, _limits_fail_the_file()(reader.recognise), read)


READERS = tuple(map(_guarded, _FORMATS))
