"""Takes secrets out of text before it is stored.

Every turn and every tool result passes through here, and nearly all hold no secret. So each rule has a hint, a plain
substring that is far cheaper to look for than a pattern, and a pattern is compiled only once its hint has been seen.
Repeats are bounded or possessive, which keeps the time linear.
"""

import re
from collections.abc import Iterable, Iterator

REDACTED = "[redacted]"

_Span = tuple[int, int]

# Removing one secret can lay bare another that was glued to it. The bound keeps the time linear.
_PASSES = 8
# How far from a cut a secret may begin or end and still be recognised.
_CUT_MARGIN = 8192

# A key's prefix, and a pattern for the rest of it.
_PROVIDER_KEYS = {
    "sk-": r"(?=[\w-]{0,80}[A-Z]|(?:[a-z0-9]{1,8}-){0,2}[a-z0-9]{24})[\w-]{20,}+",  # Anthropic, OpenAI and their like
    "gh": r"[pousr]_[A-Za-z0-9]{30,}+",
    "github_pat_": r"\w{22,}+",
    "glpat-": r"[\w-]{20,}+(?:\.\w++){0,2}",
    "xox": r"[abeprs]-\d[\w-]{10,}+",  # Slack
    "xapp-": r"\d-[\w-]{10,}+",
    "AKIA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    "ASIA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",
    "AIza": r"[\w-]{35,}+",  # Google
    "ya29.": r"[\w.-]{20,}+",
    "GOCSPX-": r"[\w-]{20,}+",
    "sk_": r"(?:live|test)_[A-Za-z0-9]{16,}+",  # Stripe
    "rk_live_": r"[A-Za-z0-9]{16,}+",
    "whsec_": r"[A-Za-z0-9+/]{24,}+",
    "gsk_": r"[A-Za-z0-9]{40,}+",  # Groq
    "xai-": r"[A-Za-z0-9]{40,}+",
    "hf_": r"[A-Za-z0-9]{30,}+",
    "npm_": r"[A-Za-z0-9]{36,}+",
    "pypi-Ag": r"[\w-]{40,}+",
    "SG.": r"[\w-]{22}\.[\w-]{40,}+",  # SendGrid
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+){0,3}",  # JSON web tokens
    "hooks.slack.com/services/": r"[\w/]{20,}+",
}
# A key starts a word. The letter of an escape, as in "\nsk-", does not belong to one.
_AT_WORD_START = r"(?:(?<![A-Za-z0-9_-]{0})|(?<=\\[nrt]{0}))"

# The rest read lower-cased text. A hint, and a pattern for the end of a name that says its value is secret.
_SECRET_NAMES = {
    "pass": r"pass(?:word|wd|phrase|(?<=[_.-]pass))",
    "pwd": r"pwd(?<=[_.;-]pwd)",
    "secret": r"secret(?:_key_base)?",
    "token": r"token(?<!page_token)(?<!pagetoken)(?<!next_token)(?<!nexttoken)",
    "key": r"key(?:(?<=apikey)|(?<=api[_ -]key)|(?<=access[_-]key)|(?<=accesskey)|(?<=secret[_-]key)|(?<=secretkey)"
    r"|(?<=private[_-]key)|(?<=privatekey)|(?<=accountkey)|(?<=signing_key)|(?<=encryption_key)|(?<=master_key))",
}
_BARE_CHARACTER = r"""(?:[^\s"'`\\,;&]|[,;&](?![\s"'\\]|[\w ]{1,32}=|&|$))"""
# A bare value is judged by its start, and followed to its end only if it is a secret.
_ASSIGNED = (
    r"""(?:\\?["'`]|\*\*)?\]?(?P<sign>[ \t]{0,16}(?::=|=>|=(?!=)|:(?!:)(?:\*\*)?)[ \t]{0,16}| is | (?=\S))"""
    r"""(?:(?P<quote>\\?["'`])(?P<quoted>(?:\\.|[^\\\n]){1,512}?)(?P=quote)"""
    rf"""|(?:\\?["'`])?(?P<bare>{_BARE_CHARACTER}{{1,64}}+))"""
)
_CREDENTIALS = {
    "://": r"://[^\s:/@\"'<>\[]{0,128}+:(?!\d{1,5}[/?#,])(?P<secret>[^\s/\"'<>]{1,256})@",
    "bearer ": r"bearer (?=[\w.~+/-]{0,64}\d|[a-z]{24})(?P<secret>[\w.~+/-]{16,}+=*+)",
    "authorization": r"authorization[\\\"':= ]{1,8}(?:basic|token) (?P<secret>[\w.+/-]{8,}+=*+)",
}
_KEY_BLOCK_EDGE = r"-----(begin|end) [a-z0-9 ]{0,32}private key(?: block)?-----"
_KEY_BLOCK_BODY = r"(?:(?:\s|\\[nr]){1,64}+(?:[a-z0-9+/=]{16,}+|(?:proc-type|dek-info|version): [^\n\\]{1,80}+))++"
_KEY_BLOCK_REVERSED = r"(?:(?:\s|[nr]\\){1,64}+[a-z0-9+/=]++)(?:(?:\s|[nr]\\){1,64}+[a-z0-9+/=]{16,}+)++"
_LONGEST_KEY_BLOCK = 16384
_PRIVATE_TAG = r"<(?i:(/?)private)>(?!(?<=`<private>)`)(?!(?<=`</private>)`)"

_PLACEHOLDER = (
    r"(?i)\$(?:[{(]|[a-z_]+$)|[<{\[(]|%[s(]|%\w+%$|[~.]{0,2}/[\w.-]+/|\w+://|(.)\1*$|your[\w -]|.*(?:\.\.\.|…|\*\*\*)"
    r"|(?:true|false|none|null|nil|undefined|str|string|bool|bytes|text|any|required|optional|password|secret)$"
)
_MACHINE_MADE = r"(?=[!-~]{8,}$)(?:.*\d|(?![a-z]*+(?:[A-Z][a-z]{2,}+)+$)[A-Za-z+/]{20})"
_CODE = r"[A-Za-z_&*][\w.:?!>-]*[(\[<]|[A-Za-z_]\w{0,30}(?:\??\.[A-Za-z_]\w{0,30})+\W*$|(?i:\D*(?:pass|secret)\D*$)"


def scrub(text: str) -> str:
    """Return the text with each secret, and each `<private>` passage, replaced by a marker."""
    for _ in range(_PASSES):
        spans = _private_passages(text) + _secrets(text)
        if not spans:
            break
        text = _redact(text, spans, 0, len(text))
    return text


def scrub_and_cut(text: str, limit: int) -> str:
    """Scrub, and keep at most `limit` characters: the head, a marker that says how much was cut, and the tail."""
    if len(text) <= limit + 2 * _CUT_MARGIN:
        return _cut(scrub(text), limit)
    head, tail = _shares(len(text), limit)
    tail_start = len(text) - tail
    window = tail_start - _CUT_MARGIN
    spans = _private_passages(text) + _secrets(text[: head + _CUT_MARGIN])
    spans += [(window + start, window + end) for start, end in _secrets(text[window:])]
    # A marker can be longer than the secret that it replaces, so each part is held to its share again.
    kept_head = scrub(_redact(text, spans, 0, head))[:head]
    kept_tail = scrub(_redact(text, spans, tail_start, len(text)))[-tail:] if tail else ""
    return (kept_head + _cut_marker(tail_start - head) + kept_tail)[:limit]


def is_secret_field(name: str, value: str) -> bool:
    """Say whether a named value, such as an argument of a tool, is a secret on account of its name."""
    name = name.lower()
    for hint, ending in _SECRET_NAMES.items():
        if hint in name and re.search(ending + "$", "_" + name):
            return name != "pwd" and _is_secret_literal(hint, value)
    return name.endswith(("authorization", "cookie")) and _is_secret_literal("token", value.rpartition(" ")[2])


def _secrets(text: str) -> list[_Span]:
    # Other scripts become "?", since lower() can change their length and spans must fit the original.
    folded = (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()
    spans: list[_Span] = []
    for prefix in _PROVIDER_KEYS:
        if prefix in text:
            spans += _provider_keys(prefix, text)
    for hint in _SECRET_NAMES:
        if hint in folded:
            spans += _assignments(hint, text, folded)
    for hint in _CREDENTIALS:
        if hint in folded:
            found = (match.span("secret") for match in re.finditer(_CREDENTIALS[hint], folded))
            spans += [(start, end) for start, end in found if not _is_placeholder(text[start:end])]
    if "PRIVATE KEY" in text:
        spans += _key_blocks(folded)
    return spans


def _provider_keys(prefix: str, text: str) -> Iterator[_Span]:
    # The prefix comes first, and the look behind it second, so that the engine can skip from prefix to prefix.
    literal = prefix.replace(".", r"\.")
    for match in re.finditer(literal + _AT_WORD_START.format(literal) + _PROVIDER_KEYS[prefix], text, re.ASCII):
        yield match.span()


def _assignments(hint: str, text: str, folded: str) -> Iterator[_Span]:
    pattern = re.compile(_SECRET_NAMES[hint] + _ASSIGNED)
    position = 0
    while match := pattern.search(folded, position):
        position = match.end("sign")
        if _assigns_secret(hint, match, text):
            start, position = match.span("quoted" if match["quote"] else "bare")
            if match["bare"] and (rest := re.compile(_BARE_CHARACTER + "++").match(folded, position)):
                position = rest.end()
            yield start, position


def _assigns_secret(hint: str, match: re.Match[str], text: str) -> bool:
    sign = match["sign"]
    if sign == " " and not re.search(r"(?:^|\s)--[a-z-]*$", match.string[max(0, match.start() - 24) : match.start()]):
        return False
    if match["quote"]:
        return _is_secret_literal(hint, text[slice(*match.span("quoted"))])
    value = text[slice(*match.span("bare"))]
    if not _is_secret_literal(hint, value) or re.match(_CODE, value):
        return False
    if re.search(r"\d", value):
        return len(value) >= 6 or sign == "="
    # A plain word is a password in a shell or a settings file, and is a variable or prose anywhere else.
    if not value.isascii() or value[-1] in ").:":
        return False
    in_shell = sign == "=" and text[match.start()].isupper()
    ends_line = text[match.end() : match.end() + 1] in ("", "\n", "\r")
    return in_shell or (ends_line and sign.rstrip() in (":", "="))


def _is_secret_literal(hint: str, value: str) -> bool:
    if _is_placeholder(value):
        return False
    if hint in ("pass", "pwd"):
        return value == value.strip()
    # Parsers and caches have tokens and keys too, so these must also look made by a machine.
    return bool(re.match(_MACHINE_MADE, value[:256]))


def _is_placeholder(value: str) -> bool:
    return not value or bool(re.match(_PLACEHOLDER, value[:256]))


def _key_blocks(folded: str) -> Iterator[_Span]:
    """Find PEM private keys, also those of which `head` or `tail` printed only one end."""
    edges = list(re.finditer(_KEY_BLOCK_EDGE, folded))
    for before, edge, after in zip([None, *edges], edges, [*edges[1:], None], strict=False):
        if edge[1] == "end":
            start = max(before.end() if before else 0, edge.start() - _LONGEST_KEY_BLOCK)
            if body := re.match(_KEY_BLOCK_REVERSED, folded[start : edge.start()][::-1]):
                yield edge.start() - body.end(), edge.end()
        elif after and after[1] == "end" and _holds_key(folded[edge.end() : after.start()]):
            yield edge.start(), after.end()
        elif body := re.compile(_KEY_BLOCK_BODY).match(folded, edge.end()):
            yield edge.start(), body.end()


def _holds_key(block: str) -> bool:
    return len(block) <= _LONGEST_KEY_BLOCK and bool(re.search(r"[a-z0-9+/]{20}", block))


def _private_passages(text: str) -> list[_Span]:
    """Find `<private>` passages. They nest, one left open runs to the end, and a tag in backticks is only a mention."""
    if "<" not in text:
        return []
    spans, depth, start = [], 0, 0
    for tag in re.finditer(_PRIVATE_TAG, text):
        if not tag[1]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                spans.append((start, tag.end()))
    return [*spans, (start, len(text))] if depth else spans


def _redact(text: str, spans: Iterable[_Span], start: int, end: int) -> str:
    """Return text[start:end] with one marker for each run of overlapping spans."""
    parts: list[str] = []
    position = start
    for first, last in sorted(spans):
        if last <= position or first >= end:
            continue
        if first > position or not parts:
            parts += text[position:first], REDACTED
        position = last
    return "".join(parts) + text[position:end]


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head, tail = _shares(len(text), limit)
    return (text[:head] + _cut_marker(len(text) - head - tail) + text[len(text) - tail :])[:limit]


def _shares(length: int, limit: int) -> tuple[int, int]:
    room = max(0, limit - len(_cut_marker(length)))
    return room - room // 2, room // 2


def _cut_marker(count: int) -> str:
    return f"\n[... {count:,} characters cut ...]\n"
