"""Finds values that are given a telling name: in settings, code, markup, options and prose."""

import re
from collections.abc import Iterator

from continuity.analysis.secrets.names import SWITCH, Test, test_for
from continuity.analysis.secrets.quoting import Span, Value, line_after, line_before, value_at
from continuity.analysis.secrets.rule import Rule
from continuity.analysis.secrets.values import (
    JUDGED,
    is_chosen,
    is_code,
    is_name,
    is_password,
    is_random,
    is_token,
    is_words,
)

_QUOTE = r"""(?:\\{0,7}+["'`])"""
_BREAK = r"(?:\s|\\[nr])"
_SIGN = rf"""(?x: [a-z0-9_.-]{{0,40}}+ (?P<name_end>) (?:
    {_QUOTE}? ,? {_BREAK}{{1,40}}+ (?:\d{{1,6}}+\W\s{{0,40}}+|[+-]\s{{1,40}}+)?
        {_QUOTE}? (?P<pair> value ) {_QUOTE}? (?: :\ ? | = )              # name: X, and then value: Y
  | {_QUOTE} (?P<compact_pair> , ) {_QUOTE} value {_QUOTE} :
  | : \ (?P<block> [|>] ) -? \r? (?:\n|\\n) \ {{1,40}}+
  | (?: {_QUOTE} | \*\* )? \]? (?: :\ ?&?(?:str|string) (?=\ =\ ["']) )?
        (?P<sign> [ \t]{{0,32}}+ (?: := | => | \?= | = | :\*\* | : ) (?: [ \t]{{1,32}}+ | (?=["']) )
        | =(?!==?\ |==["'a-z_]{{4}}|=['"]\w*+['"]) | :(?!:[a-z_]{{3}}) | \ is:?\  )
  | (?P<element> (?:\ [a-z]{{1,20}}+="[^"\n]{{0,80}}+"){{0,3}}+ > )
  | (?P<call> {_QUOTE} , \s{{0,40}}+ | \( ) (?={_QUOTE})
  | (?P<space> [ \t]{{1,32}}+ ) (?! [a-z]{{1,5}}+\s | [=!]=\  )
) )"""
# Most mentions of a token or a key are in code or prose. A pattern dismisses these far faster than a function can.
_MAY_BE_ASSIGNED = r"""(?x:(?! [a-z0-9_.-]{0,40}+ (?:
    [);/\[{<] | \((?!["'`\\]) | ,(?!\ ?value) | \ (?!is|value)[a-z]{1,7}+\ [a-z] | [`'"]\ (?!is|value)[a-z]
) ))"""
_UNLIKELY = r"""(?!\S{8})|[a-z_.]{1,60}+[(\[,)][\s)]"""
_LEAD = rf"(?:(?P<loose>(?<=pass)|(?<=pw))|){_SIGN}(?(loose)(?=\S)|(?!{_UNLIKELY}))"
# Where a space alone may stand between a name and its value.
_SPACED = r"""(?x)
    (?: \b(?:ENV|ARG|setenv|setx|set|set\ -[a-zA-Z]{1,3}) | \b(?:machine|login)\s++\S++ ) \s++ $
"""
# All that is not a literal after `NAME=`: a call, an index, and a member of a well-known object.
_LOOKED_UP = r"""(?x)
    (?: self|this|os|process|settings|config|env|args|var ) \. | \$ | [(\[{]++ (?:$|["'\\])
  | [\w.:>-]++ [(\[] (?! \d{2,}+[)\]]?$ | [A-Z][a-z]++\d )
"""
_IN_SQL = r"(?i)\b(?:user|role|with|login)\s"


def _read(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    before = line_before(text, lead.start("name_end"))
    name = _last_name(before)
    before = before[: len(before) - len(name)]
    test = is_password if name.lower() == "pwd" and before.endswith(";") else test_for(name)
    if not test:
        return
    start = lead.end()
    if before.endswith("${") and lead["sign"] == ":":  # a shell variable, of which only the default can be a secret
        if not text.startswith("-", start):
            return
        start += 1
    if lead["element"]:
        yield from _element(text, name, before, start, limit, test)
        return
    if lead["call"] and not _takes_secret(name, before, lead["call"]):
        return
    if lead["space"] and not (test := _spaced_test(name, before, line_after(text, start, limit), test)):
        return
    # After a name in double quotes this is JSON, where only a string or a number is a secret.
    in_json = text[lead.start("name_end") : start].lstrip("\\").replace(" ", "") == '":'
    if in_json and (literal := re.compile(r"(\d++)(?=[\s,}]|\Z)|[\[{]|-?\d|true|false|null").match(text, start, limit)):
        if literal[1] and len(literal[1]) >= 4 and test(literal[1]):
            yield literal.span()
        return
    # A value is judged by its start, and followed to its end only if it is a secret.
    value = value_at(text, start, min(limit, start + 2 * JUDGED))
    if test(text[value.start : value.end]) and _is_literal(text, lead, name, before, value, limit):
        yield (value if limit <= start + 2 * JUDGED or value.end < start + JUDGED else value_at(text, start, limit))[:2]


def _last_name(line: str) -> str:
    name = line[len(line.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-")) :]
    if name.lower() == "key" and line[-7:].lower() == "api key":
        return line[-7:]
    return name[1:] if line[: -len(name)].endswith("\\") and name[0] in "nrt" else name


def _element(text: str, name: str, before: str, start: int, limit: int, test: Test) -> Iterator[Span]:
    line = text[start : min(limit, start + 8 * JUDGED)].partition("\n")[0]
    if tag := re.search(r"<((?:\w++:)?)$", before):
        content, closed, _ = line.partition(f"</{tag[1]}{name}>")
        if content.startswith("<![CDATA[") and content.endswith("]]>"):
            content, start = content[9:-3], start + 9
        if closed and test(content):
            yield start, start + len(content)


def _takes_secret(name: str, before: str, call: str) -> bool:
    """As in `setPassword("…")`, `define("DB_PASSWORD", "…")` and `["--password", "…"]`."""
    if call == "(":
        return bool(re.search(r"(?i)(?:^|\.)(?:set|with)_?[a-z]*+$|^password$", name))
    return bool(re.search(r"""(?i)(?:define|set\w*|put|env|environ\.get)\(\\*["']$""", before)) or (
        name.startswith("--") and not before.rstrip("\"'").rstrip().endswith("(") and not name.startswith("--no-")
    )


def _spaced_test(name: str, before: str, line: str, test: Test) -> Test | None:
    if name.startswith("-") and not before[-1:].isalnum():
        is_switch = re.match(SWITCH, name)
        return None if is_switch or re.match(r"--?[a-z][a-z-]*+(?:[ =]|$)|[A-Z_]++\]?(?: |$)", line) else test
    if re.search(_SPACED, before) and (test is not is_password or "machine" in before or name != "password"):
        return test
    if name.lower() == "password" and re.match(r"[NE]?'", line) and (name.isupper() or re.search(_IN_SQL, before)):
        return test
    if (
        name.islower()
        and re.fullmatch(r"[\s\d→+>-]*+(?:login\s++\S++\s++)?", before)
        and re.fullmatch(r"\S++\s*+", line)
    ):  # .netrc, redis.conf
        return (is_password if name == "requirepass" else is_token) if test is is_password else is_random
    return test if line.startswith("=") else None


def _is_literal(text: str, lead: re.Match[str], name: str, before: str, value: Value, limit: int) -> bool:
    """Say whether a value is data, and not code or prose."""
    word, sign = text[value.start : value.end], lead["sign"] or ""
    if value.quoted:
        return not (text[value.end] == "`" and word.endswith(")") and is_code(word, word))
    if sign in (":", "=") and _is_minified(name, before, word):
        return False
    line = line_after(text, value.start, limit)
    rest = line[len(word) :]
    in_call = _in_brackets(before) or (rest or word[-1])[0] == "," == line.rstrip()[-1:]
    in_shell = not in_call and (name.startswith("-") or bool(lead["space"]) or (sign == "=" and name.isupper()))
    in_connection_string = sign == "=" and re.search(r"\w=[^;()]*+;$", before) and "(" not in word[:16]
    if lead["block"] or in_connection_string or is_chosen(word):
        return True
    if in_shell and sign == "=" and name.isupper() and len(word) >= 6:
        is_constant = re.fullmatch(r"[A-Z]++(?:_[A-Z]++)++", word) and test_for(word)
        return not (is_constant or (re.match(_LOOKED_UP, word) and is_code(word, line)))
    if is_code(word, line) and not (
        in_shell and re.fullmatch(r"(?!(?:self|os|process|settings|config|var)\.)[\w.!?]++", word)
    ):
        return False
    if sign == ": " and re.fullmatch(r"[A-Z]\w*[a-z](?:Key|Token|Secret)(?:Types?)?[,;)]*+", word):  # a type
        return False
    if name == "PASS" and word.startswith("Test"):  # Go's test runner
        return False
    if not is_name(word) and not is_words(word):
        return len(word) >= 6 or (sign == "=" and word.isalnum() and not in_call)
    if in_call or (name.startswith(("self.", "this.")) and "=" in sign):
        return False
    if re.search(r"\d", word):
        return (len(word) >= 6 or in_shell) and not (sign == " = " and "_" in word)
    # A plain word is a password in a shell or a settings file, and is a variable or prose anywhere else.
    if re.search(r"(?i)pass|secret|pwd|[).:]$", word):
        return False
    if lead["space"] and name.startswith("-"):
        return (
            len(word) >= 6
            and (not rest.strip() or rest.startswith(" -"))
            and not re.search(r"(?:the|and|or) $", before)
        )
    if sign == "=" and (before.endswith(("?", "&")) or re.match(r" [a-z]++=|;[A-Z][\w ]++=", rest)):
        return True
    if sign == ":" and text[value.end : value.end + 1] == '"':  # "passwd:shell"
        return False
    return in_shell or (not rest.strip() and (sign.rstrip() in (":", "=") or bool(lead["pair"])))


def _is_minified(name: str, before: str, word: str) -> bool:
    """Code without spaces is as dense as a password, so it is known by what leads up to it."""
    is_member = "." in name or before.endswith(("{", ",", ";", "("))
    is_dense = sum(map(before.count, "(){}")) >= 3
    return is_member and is_dense and not name.isupper() and bool(re.match(r"(?:[\w$]{0,3}+|[a-z]++)[^\w@#%^]", word))


def _in_brackets(before: str) -> bool:
    """Say whether this ends among a call's arguments. A bracket in prose has a space before it."""
    return before.count("(") > before.count(")") and bool(re.search(r"\S\(", before))


_HINTS = "pass", "pw", "secret", "token", "key", "cred", "auth", "psk"
RULES = [Rule(hint, _LEAD, _read, opening=hint + _MAY_BE_ASSIGNED) for hint in _HINTS]
