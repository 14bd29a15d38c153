"""Picks a turn's semantic tags: the files and identifiers that it names, then its main words."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from continuity.analysis.text.patterns import lazy_pattern

_MOST_FILES, _MOST_IDENTIFIERS = 8, 8
_FEWEST_TAGS = 5
_LONGEST_TAG = 100

_HINT = lazy_pattern(r"[._:@]\w|[a-z][A-Z]|[A-Z]{2}[a-z]|file")  # most words lack it, and need no closer look
_URL = lazy_pattern(r"://\S+")
# Han, kana and Hangul run on into a Latin name with no space between them.
_RUN = lazy_pattern(r"((?:[^\W\u3040-\u9fff\uac00-\ud7af]|[@./\\:+~-])+)(\(?)")
_LINE_NUMBER = lazy_pattern(r":\d.*")
_EXTENSION = lazy_pattern(r"\w\.(?:[a-z][a-z0-9+]{0,6}|[CRS])$")
_BARE_FILE = lazy_pattern(r"(?:Make|Docker|Gem|Rake|Just|Proc|Jenkins|Vagrant|Container)file|\.[a-z][\w-]{2,}")
_NOT_A_FILE = lazy_pattern(r"(?:\w\.)+\w|[\d.]+x|[^/]*@.*|.*\.(?:com|org|net|io)|(?:self|this)\..*")
_ONE_LETTER_FILE = lazy_pattern(r"\w\.[ch]")
_IDENTIFIER = lazy_pattern(
    r"""@[\w.-]+/[\w.-]+                      # a scoped package
      | \w+(?:::\w+)+                         # a path in C++, Rust or Ruby
      | _*[^\W\d_][^\W_]*(?:_+[^\W_]+)+_*     # snake_case and CONSTANT_CASE
      | \w*(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2})\w* # camelCase and PascalCase""",
    re.VERBOSE,
)


def semantic_tags(named: list[str], concepts: list[str]) -> list[str]:
    """Return the `names` that were found, topped up with the turn's commonest concepts where they are few."""
    spoken_for = " ".join(named).lower()
    words = (word for word, _ in Counter(concepts).most_common() if word not in spoken_for and "/" not in word)
    return named + list(islice(words, max(_FEWEST_TAGS - len(named), 0)))


def names(text: str) -> list[str]:
    """Return the files and identifiers that the text mentions most. They are known by shape, in any language."""
    files, identifiers = [], []
    for run, is_call in _RUN.findall(_URL.sub(" ", " ".join(filter(_HINT.search, text.split())))):
        if len(run) > 4 * _LONGEST_TAG:
            continue
        run = _LINE_NUMBER.sub("", run).strip(":-+").rstrip(".")
        if not is_call and (file := _file_name(run)):
            files.append(file)
        elif len(run) <= _LONGEST_TAG:
            parts = [run] if run.startswith("@") else run.split(".")
            identifiers += [part for part in parts if _IDENTIFIER.fullmatch(part)]
    return _most_common(files, _MOST_FILES) + _most_common(identifiers, _MOST_IDENTIFIERS)


def _file_name(run: str) -> str | None:
    """The folder is left out, so that an absolute and a relative mention give one tag."""
    name = run.replace("\\", "/").rpartition("/")[2]
    if len(name) > _LONGEST_TAG:
        return None
    is_file = _EXTENSION.search(name) and not _NOT_A_FILE.fullmatch(name)
    return name if is_file or _BARE_FILE.fullmatch(name) or _ONE_LETTER_FILE.fullmatch(name) else None


def _most_common(found: Iterable[str], count: int) -> list[str]:
    return [name for name, _ in Counter(found).most_common(count)]
