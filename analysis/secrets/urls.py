"""Finds the password in a URL or a connection string, and the signature of a signed URL."""

import re
from collections.abc import Iterator

from continuity.analysis.secrets.quoting import Span, line_before
from continuity.analysis.secrets.rule import Rule
from continuity.analysis.secrets.values import is_password, is_random, is_words

_USER = r"""://(?P<user>[^\s:/?#"'<>\[]{0,128}+):(?=\S{0,512}?@)"""
_HOST = r"@(?=[\w\[$%{<(/])"
# After an @ of this kind, a later one belongs to the path or the query.
_SURE_HOST = r"""(?x) @ (?: [a-z\d-]{2,}+ (?:\.[a-z\d-]++)*+ (?::\d{2,5})? (?: /[a-z@]{2} | /?\?[a-z]{3} )
                          | (?:[a-z\d-]{2,}+\.)++[a-z]{2,}+ [/,"'\])] )"""


def _password(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    start, user = lead.end(), text[slice(*lead.span("user"))]
    rest = re.split(r"""\s|[,;("'=][a-z]{3,12}://""", text[start : min(limit, start + 512)], maxsplit=1)[0]
    hosts = [host.start() for host in re.finditer(_HOST, rest)]
    if not hosts:
        return
    sure = re.search(_SURE_HOST, rest)
    password = rest[: sure.start() if sure else hosts[-1]]
    if re.match(r"""\d{1,5}[/?#,"')\]]|\$?\{\w++\}/|\$[A-Z_]++/""", password) and _is_port(user, password):
        return
    if rest.startswith("@sha256:", len(password)):  # an image's tag and digest
        return
    if password in ("", "x-oauth-basic") and len(user) >= 16 and is_random(user):
        yield lead.span("user")
    elif is_password(password):
        yield start, start + len(password)


def _is_port(user: str, password: str) -> bool:
    is_host = user == "localhost" or ("." in user and "@" not in user)
    path = password.lstrip("0123456789")
    return (
        is_host
        or (path[0] in "/?#," and is_words(path[1:]))
        or bool(re.fullmatch(r"[/?#,][a-z\d/_.?=&,-]*+|\$?[{A-Z].*", path))
    )


def _token(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    start, end = lead.span("secret")
    if end <= limit and is_random(text[start:end]):
        yield start, end


def _go_address(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    found = re.search(r"""(?:^|[\s"'`=])[\w.-]{1,64}+:(?!//)((?:(?!"[,:])\S)++)$""", line_before(text, lead.start()))
    if found and is_password(found[1]):
        yield lead.start() - len(found[1]), lead.start()


_SIGNATURE = r"(?:sig|(?:x-amz-|x-goog-|oauth_)?signature|key|code|hmac)=(?P<secret>[\w%+/=.~-]{16,}+)"

RULES = [
    Rule("@", _USER, _password),
    Rule("@", r"://(?P<secret>[\w%+=.~-]{16,512}+)(?=@[\w\[])", _token),
    Rule("@", r"@tcp\(", _go_address),
    Rule("?", r"\?" + _SIGNATURE, _token),
    Rule("&", r"&(?:amp;)?" + _SIGNATURE, _token),
    Rule("\\", r"\\u0026" + _SIGNATURE, _token),  # Go writes JSON so
]
