"""Every format that can be imported. A file goes to the first reader that recognises it."""

from collections.abc import Iterator
from contextlib import contextmanager

from continuity.analysis.text.documents import LimitError, exhaustion_as_limit
from continuity.sources.bond import BOND_STATE
from continuity.sources.export.reader import EXPORTS
from continuity.sources.handoffs import HANDOFF_FILES
from continuity.sources.hosts.profile import profiles
from continuity.sources.reader import Glance, Item, Preview, Reader, Source
from continuity.sources.sigma.reader import SIGMA
from continuity.sources.turn_lines import TURN_LINES

_OF_HOSTS = [reader for host in sorted(profiles(), key=lambda host: host.shares_format) for reader in host.readers()]
_FORMATS = (EXPORTS, *_OF_HOSTS, TURN_LINES, SIGMA, BOND_STATE, HANDOFF_FILES)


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

    return reader._replace(recognise=_limits_fail_the_file()(reader.recognise), read=read)


READERS = tuple(map(_guarded, _FORMATS))
VERSIONS = {reader.name: reader.version for reader in READERS}


def recognise(preview: Preview) -> tuple[Reader, Glance] | None:
    return next(((reader, glance) for reader in READERS if (glance := reader.recognise(preview)) is not None), None)
