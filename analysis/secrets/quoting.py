"""Where a value ends. A password may hold any quote or separator, so what follows one decides whether it ends there."""

import re
from bisect import bisect_right
from functools import cache
from typing import NamedTuple

Span = tuple[int, int]

# What may come after a closing quote.
_AFTER_QUOTE = r"""(?x:
    [)\]}]*+ [,;:.]? (?: \s | \Z | [^\x00-\x7f] ) | /?>
  | [)\]}]*+ [,:] [\[{\]},]*+                                                 # the rest of compact JSON
    (?: \s | \Z | "(?:[^"\\\n]++|\\.)*+" [,:\]}\s] | (?: -?\d[\d.eE+-]*+ | true | false | null ) [,\]}\s] )
  | [)\]}]*+ [,;&] (?: [a-z_]{3,32}+ | [A-Z][a-z]{2}[A-Za-z ]{0,32}+ | '\w{1,32}+' ) [:=]   # the next setting
  | \)?\.[a-z]{3}\w{0,32}+\( | \\[nr](?:\s|\Z|\\|[A-Za-z_]{3,64}+[=:])
  | [)\]}]{0,4}+ ;? ["'`] [)\]},;.]{0,4}+ (?: \s | \Z ) (?<!["'`]{2}\s) (?<!["'`]{2})  # the quote around it all
  | [)\]}]{1,4}+ ["'`] `? (?: \s | \Z ) | \\" (?: \s | \Z | ", | "} )
)"""
# What ends a value that has no quotes.
_AFTER_BARE = r"""(?x:
    [\s，。；、）]
  | (?: [;&,] | &amp; ) (?: [A-Z]?[a-z]{3,20}+ | [A-Z]{4,20}+ | UID | Uid )
    (?: \ ?[A-Z][a-z]{2,20}+ | \ ?Id | _[a-z]{2,20}+ | _[A-Z]{2,20}+ | \ ID | \ [a-z]{2,20}+(?<=\ id) ){0,4}+ =
  | (?:\\r)? \\n (?: \\n | \ {2} | [A-Z_]{4,64}+= | [a-z_]{4,64}+(?:\ ?=|:\ ) | ["'][,)]?(?:\s|\Z) )
  | </[A-Za-z][a-z]{2,20}+>
)"""
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# How much of its line is read to learn what a value stands in.
_CONTEXT = 240


class Value(NamedTuple):
    start: int
    end: int
    quoted: bool


@cache
def _string(quote: str) -> re.Pattern[str]:
    """The rest of a string, from after its opening quote."""
    # Shells and YAML have no escapes in single quotes, so a backslash may be the last character there.
    escape = r"\\." if quote == '"' else rf"'\\''|''|\\(?!{quote}[,;)]?(?:\s|\Z))[^\n]|\\"
    mark = re.escape(quote)
    if len(quote) > 1:
        return re.compile(rf"(?P<inside>(?:\\\\\\.|(?!{mark}).){{0,1024}}+)(?P<close>{mark})?")
    stray = rf"{mark}(?=\S{{0,64}}?{mark})(?!{_AFTER_QUOTE})"
    return re.compile(rf"(?P<inside>(?:[^{mark}\\\n]++|{escape}|{stray})*+)(?P<close>{mark})?")


def line_before(text: str, position: int) -> str:
    return text[max(0, position - _CONTEXT) : position].rpartition("\n")[2]


def line_after(text: str, position: int, limit: int) -> str:
    return text[position : min(limit, position + _CONTEXT)].partition("\n")[0]


def value_at(text: str, start: int, limit: int) -> Value:
    """The value that begins here, without its quotes."""
    if opening := re.compile(r"""(?:[bfruNE@$](?=["']))?(\\"|["'`])""").match(text, start, limit):
        string = _string(opening[1]).match(text, opening.end(), limit)
        if string and string["close"] and _closes(text, string.end(), limit, opening[1], string["inside"]):
            return Value(*string.span("inside"), quoted=True)
    return Value(start, bare_end(text, start, limit), quoted=False)


def _closes(text: str, position: int, limit: int, quote: str, inside: str) -> bool:
    return len(quote) > 1 or " " in inside or bool(re.compile(_AFTER_QUOTE).match(text, position, limit))


def bare_end(text: str, start: int, limit: int) -> int:
    """The end of a value without quotes. In doubt it takes too much, but it leaves what closes the text around it."""
    before = line_before(text, start)
    in_query = re.search(r"[?&][\w.%-]{1,64}+=$", before) if "?" in before or "&" in before else None
    stop = re.compile(r"&(?:amp;)?[\w.%-]{1,32}+=|" + _AFTER_BARE if in_query else _AFTER_BARE).search(
        text, start, limit
    )
    end = stop.start() if stop else limit
    if quote := open_quote(before):
        string = _string(quote).match(text, start, limit)
        if string and string["close"] and string.end("inside") <= end:
            return string.end("inside")
    word = text[start:end]
    if text[limit : limit + 1] == '"':  # what was opened outside a string is not closed in it
        before = before.rpartition('"')[2]
    tail = word[len(word.rstrip(")]},;.")) :]
    for index, mark in enumerate(tail[:8]):
        opener = {")": "(", "]": "[", "}": "{"}.get(mark)
        if opener and before.count(opener) > before.count(mark) and word.count(opener) < word.count(mark):
            return end - len(tail) + index
    ends_list = word.endswith(";") and not text.startswith(";", end) and re.search(r";[\w ]{1,32}+=$", before)
    ends_clause = text[end : end + 1] == " " and re.fullmatch(r"(?:[\w-]++|\[redacted\])[,;.]", word)
    return end - 1 if ends_list or ends_clause else end


def open_quote(before: str) -> str | None:
    """The single quote or backtick that is open at the end of this line. An apostrophe opens none."""
    for quote in "'`":
        opened = before.rfind(quote)
        if opened >= 0 and re.search(r"(?:^|[\s=(\[{,:])[bfr]?$", before[max(0, opened - 2) : opened]):
            return quote
    return None


class Strings:
    """The double-quoted strings of a text, read a line at a time and only when asked for."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._line = 0, -1
        self._spans: list[Span] = []

    def around(self, position: int) -> Span | None:
        if not self._line[0] <= position <= self._line[1]:
            self._read_line(position)
        index = bisect_right(self._spans, (position, len(self._text))) - 1
        return self._spans[index] if index >= 0 and position <= self._spans[index][1] else None

    def _read_line(self, position: int) -> None:
        text = self._text
        start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position)
        self._line = start, end = start, len(text) if end < 0 else end
        self._spans = []
        while start := text.find('"', start, end) + 1:
            # An escaped quote opens nothing, and nor does an inch mark.
            if start > 1 and text[start - 2] in "\\0123456789":
                continue
            string = _string('"').match(text, start, end)
            assert string
            if string["close"] or text[max(0, start - 4) : start].endswith(('":"', '": "')):  # JSON that was cut short
                self._spans.append(string.span("inside"))
            start = string.end()


def unescaped(text: str, start: int, end: int) -> tuple[str, list[int]]:
    """What a string says, and for each of its characters the place in the text."""
    in_shell = re.search(r'[\w-] "$', text[max(0, start - 3) : start])
    pattern = r'\\["\\$`]' if in_shell else r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})'
    parts: list[str] = []
    places: list[int] = []
    for escape in re.compile(pattern).finditer(text, start, end):
        code = escape[0][1:]
        parts += text[start : escape.start()], chr(int(code[1:], 16)) if code[1:] else _ESCAPES.get(code, code)
        places += range(start, escape.start() + 1)
        start = escape.end()
    return "".join(parts) + text[start:end], [*places, *range(start, end + 1)]
