"""Takes out of a request the words that only frame it, as in "let's continue the panel work from last session"."""

from continuity.analysis.text.english import FRAMING, SMALL_TALK, STOP_WORDS
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.terms import terms

_WORD = lazy_pattern(r"(?<![\w./-])[A-Za-z]+(?:['’][a-z]+)?(?![\w/-]|\.\w)")
_CLITIC = lazy_pattern(r"'(?:s|m|d|re|ve|ll)$")
_LEAST_FILLER = 3  # words; and they must be twice as many as the rest, unless a phrase shows them to be a frame


def subject_of(request: str) -> str:
    """The request itself, unless it is mostly filler and something is left without that. Quotes are never filler."""
    if any(quote in request for quote in '"“`'):
        return request
    unframed, frames = FRAMING.subn(" ", request)
    subject = _WORD.sub(lambda word: "" if _is_filler(word[0]) else word[0], unframed)
    kept = len(terms(subject))
    filler = len(terms(request)) - kept
    is_mostly_filler = 2 * filler >= kept if frames else filler >= max(_LEAST_FILLER, 2 * kept)
    return " ".join(subject.split()).strip(" ,;:!?") if kept and is_mostly_filler else request


def _is_filler(word: str) -> bool:
    plain = _CLITIC.sub("", word.lower().replace("’", "'"))
    return not (len(word) > 1 and word.isupper()) and (plain in SMALL_TALK or plain in STOP_WORDS)
