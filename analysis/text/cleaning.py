"""Makes outside text fit to store, and stored text fit to print."""

from continuity.analysis.text.patterns import lazy_pattern

_ANSI_SEQUENCE = lazy_pattern(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
# Controls that move a terminal's cursor, and the overrides that reorder what a reader sees.
_UNPRINTABLE = lazy_pattern(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def clean(text: str) -> str:
    """Return text that any database and any JSON encoder accepts, with Unix line ends."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            # The round trip joins halves of a pair and replaces those that stand alone.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if "\x00" in text:
        text = text.replace("\x00", "\ufffd")
    return text.replace("\r\n", "\n") if "\r" in text else text


def without_colours(text: str) -> str:
    return _ANSI_SEQUENCE.sub("", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """Spell out control characters, so that a terminal shows them and does not obey them."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable_json(text: str) -> str:
    """The same for JSON, in its own escapes, so that the value stays as it is."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(text: str) -> str:
    return " ".join(text.split())
