"""Finds private keys in PEM and PuTTY files, whatever a tool has printed before each line."""

import re
from collections.abc import Iterable, Iterator

from continuity.analysis.secrets.quoting import Span

_EDGE = r"----[- ](?P<side>BEGIN|END) [A-Z0-9 ]{0,32}PRIVATE KEY(?: BLOCK)?[- ]----|Private-Lines: \d++"
_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_LONGEST = 16384


def key_blocks(text: str) -> Iterator[Span]:
    """This finds also those of which `head` or `tail` printed only one end."""
    if "PRIVATE KEY" not in text and "Private-Lines" not in text:
        return
    edges = list(re.finditer(_EDGE, text))
    for before, edge, after in zip([None, *edges], edges, [*edges[1:], None], strict=False):
        if edge["side"] == "END":
            start = max(before.end() if before else 0, edge.start() - _LONGEST)
            if body := _body(text, reversed(_lines(text, start, edge.start())), short_first=True):
                yield body[-1][0], edge.end()
        elif edge["side"] and after and after["side"] == "END" and _holds_key(text[edge.end() : after.start()]):
            yield edge.start(), after.end()
        else:
            end = min(after.start() if after else len(text), edge.end() + _LONGEST)
            if body := _body(text, _lines(text, edge.end(), end), short_first=False):
                yield edge.start() if edge["side"] else body[0][0], body[-1][1]


def _holds_key(block: str) -> bool:
    return len(block) <= _LONGEST and bool(re.search(r"[A-Za-z0-9+/]{20}", block))


def _lines(text: str, start: int, end: int) -> list[Span]:
    """The lines between two places. They may be escaped, or joined by spaces as an unquoted `echo` does."""
    lines = []
    for line in re.compile(r"[^\n]++").finditer(
        re.sub(r"\\{1,8}+[nr]", lambda escape: "\n" * len(escape[0]), text[start:end])
    ):
        words = list(re.finditer(r"\S++", line[0]))
        joined = [word for word in words if re.fullmatch(r"[A-Za-z0-9+/=]{40,}", word[0])][1:]
        at = start + line.start()
        lines += [(at + word.start(), at + word.end()) for word in words] if joined else [(at, start + line.end())]
    return lines


def _body(text: str, lines: Iterable[Span], *, short_first: bool) -> list[Span]:
    """The base64 at the end of each line, for as long as the lines are those of a key. Only a key's last is short."""
    body: list[Span] = []
    short: list[Span] = []
    margin = ""
    for count, (start, end) in enumerate(lines):
        line = text[start:end].rstrip("\r\t \"'`,;\\$|").removesuffix('" +').removesuffix("' +")
        prefix = line.rstrip(_BASE64)
        if prefix.endswith("\\"):  # the margin ends in an escape, as of a tab or an arrow
            prefix = line[: len(prefix) + (5 if line.startswith("u", len(prefix)) else 1)]
        run = line[len(prefix) :]
        span = start + len(prefix), start + len(line)
        if len(run) >= 16 and (len(run) >= 40 or not re.search("[A-Za-z]", prefix)) and not run.islower():
            body.append(span)
            margin = _margin(prefix)
        elif not re.search(r"[A-Za-z=]", line):
            continue
        elif body:
            # With no margin to go by, a plain word is more likely the next command's output.
            is_word = not prefix and re.fullmatch(r"[A-Z]?[a-z]++|[A-Z]++|\d++", run)
            if not short_first and run and _margin(prefix) == margin and not is_word:
                body.append(span)
            break
        elif short_first and run:
            short.append(span)
        if not body and count >= (4 if short_first else 8):
            break
    return short + body if body else []


def _margin(prefix: str) -> str:
    """What a tool prints before every line, less the line's number."""
    return re.sub(r"[\s\d:-]", "", prefix)
