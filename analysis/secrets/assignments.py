"""Finds values that are given a telling name: in settings, code, markup, options and prose."""

import re
from collections.abc import Iterator

from continuity.analysis.secrets.names import SWITCH, Test, test_for
from continuity.analysis.secrets.quoting import Span, Value, line_after, line_before, open_quote, value_at
from continuity.analysis.secrets.rule import Rule
from continuity.analysis.secrets.values import (
    JUDGED,
    is_chosen,
    is_code,
    is_like_password,
    is_name,
    is_password,
    is_random,
    is_words,
)

_QUOTE = r"""(?:\\{0,7}+["'`])"""
_BREAK = r"(?:\s|\\[nr])"
_SIGN = rf"""(?x: [a-z0-9_.-]{{0,40}}+ (?P<name_end>) (?:
    {_QUOTE}? ,? {_BREAK}{{1,40}}+ (?:\d{{1,6}}+\W\s{{0,40}}+|[+-]\s{{1,40}}+)?
        {_QUOTE}? (?P<pair> (?:parameter)?value ) {_QUOTE}? (?: :\ ? | = )      # name: X, and then value: Y
  | {_QUOTE}? (?P<compact_pair> , ) (?: {_QUOTE} (?:parameter)?value {_QUOTE} : | parametervalue= )
  | "\ \{{ [^{{}}]{{0,200}}? \s default \ ++=\ (?=")                            # a variable of Terraform
  | {_QUOTE}? (?P<below> : | \ ?= (?:\ [(\\])? ) \r?\n [ \t]{{1,40}}+ (?= ["'] | \S{{6,200}}+ (?<![:,]) \r?(?:\n|\Z) )
  | (?: {_QUOTE} [\])] )? \ ? (?P<operator> [=!]==? | <- | for\ '\S{{1,80}}+\ = | \|\| | \?\? | (?<=\ )or )
        \ ? (?=@?\\*+["'][^"'])
  | : \ (?P<block> [|>] ) -? \r? (?:\n|\\n) \ {{1,40}}+
  | (?: {_QUOTE} | \*\* | \[\d{{0,4}}+ )? \]? (?: :\ ?&?(?:str|string) (?=\ =\ ["']) )?
        (?P<sign> [ \t]{{0,32}}+ (?: := | => | \?= | = | :\*\* | : ) (?: [ \t]{{1,32}}+ | (?=["']) )
        | =(?!==?\ |==["'a-z_]{{4}}|=\d++\.\d) | :(?!:[a-z_]{{3}}) | \ is:?\  )
  | (?P<element> "? (?:\ [a-z]{{1,20}}+="[^"\n]{{0,80}}+"){{0,3}}+ > (?:\r?\n[ \t]{{0,40}}+)? )
  | (?P<call> {_QUOTE} , \s{{0,40}}+ | \( ) (?={_QUOTE})
  | (?P<space> [ \t]{{1,32}}+ ) (?! [a-z]{{1,5}}+\s | [=!]=\  )
) )"""
# Most mentions of a token or a key are in code or prose. A pattern dismisses these far faster than a function can.
_MAY_BE_ASSIGNED = r"""(?x:(?! [a-z0-9_.-]{0,40}+ (?:
    [);/{<] | \[(?!\d*+\]\ ?=) | \((?!["'`\\]) | ,(?!\ ?value|parameter)
  | \ (?!is|value)[a-z]{1,7}+\ [a-z] | [`'"]\ (?!is|value)[a-z]
) ))"""
_UNLIKELY = r"""(?!\S{8})|[a-z_.]{1,60}+[(\[,)][\s)]"""
_LEAD = rf"(?:(?P<loose>(?<=pass)|(?<=pw))|){_SIGN}(?(loose)(?=\S)|(?!{_UNLIKELY}))"
# Where a space alone may stand between a name and its value.
_SPACED = r"""(?x)
    (?: \b(?:ENV|ARG|setenv|setx|set|set\ -[a-zA-Z]{1,3}) | \b(?:machine|login)\s++\S++ ) \s++ $
"""
# And where it may, though prose is as likely: alone on a line, as in redis.conf, and in some commands.
_MAYBE_SPACED = r"""(?x) ^[\s\d→+>-]*+ (?:login\s++\S++\s++)? $ | \bconfig\ (?:--\w++\ )?$ | \bnmcli\ """
_ENDS_TELLING = r"(?i)(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key|auth|psk)$"
# All that is not a literal after `NAME=`: a call, an index, and a member of a well-known object.
_LOOKED_UP = r"""(?x)
    (?: self|this|os|process|settings|config|env|args|var ) \. | \$ | [(\[{]++ (?:$|["'\\])
  | [\w.:>-]++ [(\[] (?! \d{2,}+[)\]]?$ | [A-Z][a-z]++\d )
"""
_TYPE = r"(?:\w++\.)?[A-Z]\w*[a-z](?:Key|Token|Secret)(?:Types?)?[,;)]*+"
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
    if lead["operator"] and lead["operator"] != "<-":
        test = _stricter(test)
    if lead["below"] and not (test := _test_below(lead["below"], before, text[start], test)):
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
    """As in `<password>…</password>` and `<entry key="password">…</entry>`."""
    if tag := re.search(r"""<((?:\w++:)?)$|<([\w:]++) (?:[^<>]* )?(?:name|key)="$""", before):
        content, closed, _ = text[start : min(limit, start + 8 * JUDGED)].partition(f"</{tag[2] or tag[1] + name}>")
        content = content.rstrip() if "\n" in content else content
        if content.startswith("<![CDATA[") and content.endswith("]]>"):
            content, start = content[9:-3], start + 9
        elif re.search(r"\n|</\w++>", content):
            return
        if closed and test(content):
            yield start, start + len(content)


def _takes_secret(name: str, before: str, call: str) -> bool:
    """As in `setPassword("…")`, `define("DB_PASSWORD", "…")` and `["--password", "…"]`."""
    if call == "(":
        return bool(re.search(r"(?i)(?:^|\.)(?:set|with)_?[a-z]*+$|^password$", name))
    return bool(re.search(r"""(?i)(?:define|set\w*|put|add|header|env|environ\.get)\(\\*["']$""", before)) or (
        name.startswith("--") and not before.rstrip("\"'").rstrip().endswith("(") and not name.startswith("--no-")
    )


def _spaced_test(name: str, before: str, line: str, test: Test) -> Test | None:
    if name.startswith("-") and not before[-1:].isalnum():
        is_switch = re.match(SWITCH, name)
        is_help = re.match(r"""--?[a-z][a-z-]*+(?:[ ='"]|$)|[A-Z_]++\]?(?: |$)|[a-z]++  """, line)
        return None if is_switch or is_help else test
    if re.search(_SPACED, before) and (test is not is_password or "machine" in before or name != "password"):
        return test
    if name.lower() == "password" and re.match(r"[NE]?'", line) and (name.isupper() or re.search(_IN_SQL, before)):
        return test
    if line.startswith("="):
        return test
    if not re.search(_ENDS_TELLING, name):
        return None
    if re.match(r"""@?["']""", line) and not open_quote(before):
        if re.fullmatch(r"\s*+#\s*+define\s++", before):
            return test if name.isupper() else None
        return _stricter(test) if before.strip() else test
    if re.search(_MAYBE_SPACED, before) and re.fullmatch(r"(?![*&]\w++[,;()]++$)\S++\s*+", line):  # no pointer of C
        return test if name == "requirepass" else _stricter(test)
    return None


def _test_below(sign: str, before: str, first: str, test: Test) -> Test | None:
    """For a value on the next line, where the block of an `if` would be too."""
    if sign == ":" and not re.fullmatch(r"""[\s"'-]*+""", before):
        return None
    return test if first in "\"'" else _stricter(test) if sign == ":" else None


def _stricter(test: Test) -> Test:
    """The test for a place where the name may have nothing to do with what follows."""
    if test in (is_password, is_like_password):
        return is_like_password
    return lambda value: test(value) and is_random(value)


def _is_literal(text: str, lead: re.Match[str], name: str, before: str, value: Value, limit: int) -> bool:
    """Say whether a value is data, and not code or prose."""
    word, sign = text[value.start : value.end], lead["sign"] or ""
    if value.quoted:
        return not (text[value.end] == "`" and word.endswith((")", "]")) and is_code(word, word))
    is_next_setting = sign == "= " and re.fullmatch(r"[a-z][A-Za-z]{3,}+=", word)
    if lead["operator"] or is_next_setting:
        return False
    if sign in (":", "=") and _is_minified(name, before, word):
        return False
    line = line_after(text, value.start, limit)
    rest = line[len(word) :]
    in_call = _in_brackets(before) or (rest or word[-1])[0] == "," == line.rstrip()[-1:]
    in_shell = not in_call and (name.startswith("-") or bool(lead["space"]) or (sign == "=" and name.isupper()))
    in_connection_string = sign == "=" and re.search(r"\w=[^;()]*+;$", before) and "(" not in word[:16]
    if sign == ": " and re.fullmatch(_TYPE, word):
        return False
    if name == "PASS" and sign != "=" and (word.startswith("Test") or not is_random(word)):  # a test runner
        return False
    if sign.startswith(" is") and not is_like_password(word):
        return False
    opens_call = any(opener in word and closer in rest for opener, closer in ("()", "[]", "{}"))
    if lead["block"] or in_connection_string or (is_chosen(word) and not opens_call):
        return True
    if in_shell and sign == "=" and name.isupper() and len(word) >= 6:
        is_constant = re.fullmatch(r"[A-Z]++(?:_[A-Z]++)++", word) and test_for(word)
        return not (is_constant or (re.match(_LOOKED_UP, word) and is_code(word, line)))
    if is_code(word, line) and not (
        in_shell and re.fullmatch(r"(?!(?:self|os|process|settings|config|var)\.)[\w.!?]++", word)
    ):
        return False
    if not is_name(word) and not is_words(word):
        return len(word) >= 6 or (sign == "=" and word.isalnum() and not in_call)
    if in_call or (name.startswith(("self.", "this.")) and "=" in sign):
        return False
    if re.search(r"\d", word) or (is_random(word) and "pass" not in word.lower()):
        return (len(word) >= 6 or in_shell) and not (sign == " = " and "_" in word)
    return _is_plain_password(text, lead, name, before, value, rest, in_shell)


def _is_plain_password(
    text: str, lead: re.Match[str], name: str, before: str, value: Value, rest: str, in_shell: bool
) -> bool:
    """A plain word is a password in a shell or a settings file, and is a variable or prose anywhere else."""
    word, sign = text[value.start : value.end], lead["sign"] or ""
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
    line_start = lead.start("name_end") - len(before + name)
    if before.isspace() and text.endswith(",\n", 0, line_start):  # the last field of an object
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


# Each hint, and what makes it another word.
_HINTS = {
    "pass": "e[ds]|ing",
    "pw": "sh",
    "secret": "ar",
    "token": "s(?![a-z])|iz",
    "key": "word|board",
    "cred": "i",
    "auth": "or|en",
    "psk": "ip",
    "_pat": "[a-z]",
}
RULES = [Rule(hint, _LEAD, _read, opening=f"{hint}(?!{other}){_MAY_BE_ASSIGNED}") for hint, other in _HINTS.items()]
