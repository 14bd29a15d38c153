"""Turns text into the terms that are indexed and searched for.

A change to what `terms` returns needs a new version of every projector that stores them.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

import Stemmer

from continuity.analysis.text.english import BASE_FORMS, SMALL_TALK, STOP_WORDS
from continuity.analysis.text.patterns import lazy_pattern

_LONGEST_TERM = 64  # anything longer is a blob that nobody types
_MEMO_SIZE = 100_000

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no spaces between words, or endings joined to them.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED += "\U00020000-\U0003134f"
# `\w` leaves out the vowel signs of Indic scripts.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = lazy_pattern(rf"([{_UNSPACED}]+)|({_LETTER}+(?:(?:::|[-./\\:']){_LETTER}+)*(?:\+\+|(?<=\b[A-Za-z])#)?)")
_IDEOGRAPH = lazy_pattern("[\u3400-\u9fff]")  # each has a meaning of its own, which other words share
_ACCENTS = lazy_pattern("[\u0300-\u036f]")
_PARTICLES = frozenset("的了吗呢吧啊么什怎哪是在和与就都也还我你他们这那个")
_LOOKALIKES = str.maketrans({"’": "'", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i"})
_CLITIC = lazy_pattern(r"'(?:s|m|d|re|ve|ll)$", re.IGNORECASE)
# An identifier comes apart in this order, and is a term at every stage: a path, a file name, a name, its words.
_JOINTS = (
    lazy_pattern(r"[/\\:]+"),
    lazy_pattern(r"\."),
    lazy_pattern(r"[-_']+"),
    lazy_pattern(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=[0-9]+$)"),
)
_ENGLISH = Stemmer.Stemmer("english", 0)
_RUSSIAN = Stemmer.Stemmer("russian", 0)


class _Memo(dict[str, tuple[str, ...]]):
    """The terms of each run of non-blank characters. Most runs repeat, so indexing is mostly look-ups."""

    def __missing__(self, run: str) -> tuple[str, ...]:
        found = tuple(_terms_of_run(run))
        if len(run) <= _LONGEST_TERM:
            if len(self) >= _MEMO_SIZE:
                self.clear()
            self[run] = found
        return found


_terms_of = _Memo().__getitem__


def terms(text: str) -> list[str]:
    """Return the text's terms in order, with repeats: stems, identifiers whole and in parts, and pairs in CJK."""
    return list(chain.from_iterable(map(_terms_of, text.split())))


def concepts(text: str) -> list[str]:
    """Return the readable, lower-case words that say what the text is about, in order, with repeats."""
    found: list[str] = []
    for unspaced, token in _TOKEN.findall(text.replace("’", "'")):
        word = _CLITIC.sub("", token).lower()
        if len(unspaced) > 1:
            found += _bigrams(unspaced)
        elif 2 < len(word) <= _LONGEST_TERM and word[0].isalpha() and word not in STOP_WORDS and word not in SMALL_TALK:
            found.append(word)
    return found


def is_unspaced(term: str) -> bool:
    """Whether the term is in a script that is indexed by pairs of characters."""
    return bool((token := _TOKEN.match(term)) and token[1])


def faint_terms(text: str) -> set[str]:
    """Those terms that are no sign of a match by themselves: one ideograph of a word, or a pair with a particle."""
    runs = [unspaced for unspaced, _ in _TOKEN.findall(_without_accents(text)) if unspaced]
    parts = {part for run in runs for part in run} - set(runs)
    return parts | {pair for run in runs if len(run) > 2 for pair in _bigrams(run) if not _PARTICLES.isdisjoint(pair)}


def _terms_of_run(run: str) -> Iterator[str]:
    for unspaced, token in _TOKEN.findall(run if run.isascii() else _without_accents(run)):
        if unspaced:
            yield from _bigrams(unspaced)
            if len(unspaced) > 1:
                yield from _IDEOGRAPH.findall(unspaced)
        elif token.lower().endswith("n't"):
            yield token.lower()
        else:
            yield from _whole_and_parts(_CLITIC.sub("", token))


def _without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.translate(_LOOKALIKES))))


def _bigrams(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(len(run) - 1, 1))]


def _whole_and_parts(token: str) -> Iterator[str]:
    word = token.casefold()
    shouted = len(token) > 1 and token.isupper()  # NOT, IT and US are not the stop words that they resemble
    if 0 < len(word) <= _LONGEST_TERM and (shouted or word not in STOP_WORDS):
        yield _stem(word)
    if token.isalpha() and token.islower():
        return
    for joint in _JOINTS:
        parts = joint.split(token)
        if len(parts) > 1:
            for part in parts:
                yield from _whole_and_parts(part)
            return


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    stemmer = _RUSSIAN if "а" <= word[0] <= "я" else _ENGLISH
    return str(stemmer.stemWord(BASE_FORMS.get(word, word)))
