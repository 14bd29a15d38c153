"""Finds credentials in HTTP headers: `Authorization` of any scheme, and cookies."""

import re
from collections.abc import Iterator

from continuity.analysis.secrets.quoting import Span, bare_end, line_after
from continuity.analysis.secrets.rule import Rule
from continuity.analysis.secrets.values import is_code, is_placeholder, is_random, is_token

_SIGN = r"""(?x:
    (?:\\{0,7}+["'`])? \]?
    (?: [ \t]{0,16}+ (?: => | [:=] | ,(?=\ ?\\*+["']) ) [ \t]{0,16}+ \[? | \  )
    (?: [bf]? \\{0,7}+ ["'`] (?![,:\]}]) )?
)"""
_SCHEME = r"(?:(?P<scheme>[a-z][a-z\d_-]{1,31}+)\ {1,4}+(?=[^\s-]|-(?!-[a-z]{4})\S{8}))?"
_PARAMETER = r"""(?x)
    (?P<name>[\w.$%-]{1,64}+) =
    (?: \\?"(?P<quoted>[^"\\\n]*+)\\?" | (?P<bare>(?:[^\s"'`\\,;]|;(?=[a-z][a-z\d-]*+[;,]))*+) ) (?:[,;&]\ ?|\ )?
"""
_PUBLIC = r"(?i)realm|uri|qop|algorithm|username|nc|signedheaders|.*(?:method|timestamp|version)|path|domain|expires"
_SESSION = r"(?i)sess|sid|auth|token|jwt|remember|csrf|xsrf|login"


def _authorization(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    start, limit = lead.end(), _before_next(lead, limit)
    # With no scheme, the credential itself is the first word.
    if lead["scheme"] and re.fullmatch(r"[^-]{16,}", lead["scheme"]) and is_random(text[slice(*lead.span("scheme"))]):
        yield lead.span("scheme")
    elif lead["scheme"] and re.compile(r"""[A-Za-z][\w-]{0,31}+=[^\s="'`\\]|\w{1,32}+=\\?"[\w/]""").match(
        text, start, limit
    ):
        yield from (span for _, span in _parameters(text, start, limit) if is_token(text[slice(*span)]))
    elif found := re.compile(r"""[^\s"'`\\]{8,}+""").match(text, start, limit):
        end = min(bare_end(text, start, found.end()), start + len(found[0].rstrip(",;)]}")))
        credential = text[start:end]
        in_prose = lead[0].startswith(("authorization ", "authorization, ")) and lead["scheme"] not in (
            "bearer",
            "basic",
        )
        is_secret = is_random(credential) and len(credential) >= 20 if in_prose else is_token(credential)
        is_secret &= bool(lead["scheme"]) or is_random(credential)
        if lead["scheme"] == "basic" and re.fullmatch(r"(?:[A-Za-z\d+/]{4})*+(?:\w\w==|\w{3}=)?", credential):
            is_secret |= not credential[1:].islower() and not is_placeholder(credential)
        if is_secret and not is_placeholder(found[0]) and not is_code(credential, line_after(text, start, limit)):
            yield start, end


def _before_next(lead: re.Match[str], limit: int) -> int:
    """A header is read only as far as the next of its name, so that nothing is read twice."""
    following = lead.re.search(lead.string, lead.end(), limit)
    return following.start() if following else limit


def _bearer(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    if is_token(text[slice(*lead.span("secret"))]):
        yield lead.span("secret")


def cookies(text: str, start: int, limit: int) -> Iterator[Span]:
    for name, span in _parameters(text, start, limit):
        value = text[slice(*span)]
        if is_token(value) if re.search(_SESSION, name) else len(value) >= 16 and is_random(value):
            yield span


def _parameters(text: str, start: int, limit: int) -> Iterator[tuple[str, Span]]:
    while found := re.compile(_PARAMETER).match(text, start, limit):
        start = found.end()
        if not re.fullmatch(_PUBLIC, found["name"]):
            yield found["name"], found.span("bare" if found["quoted"] is None else "quoted")


RULES = [
    Rule("auth", "authorization" + _SIGN + _SCHEME, _authorization),
    Rule(
        "bearer", r"""bearer (?<![a-mo-z]bearer )(?:\\*+["'] ?[+.] ?\\*+["'])?(?P<secret>[\w.~+/-]{16,}+=*+)""", _bearer
    ),
    Rule(
        "cookie",
        "cookies?" + _SIGN + r"(?=[\w.$%-]{1,64}+=)",
        lambda text, lead, limit: cookies(text, lead.end(), _before_next(lead, limit)),
    ),
]
