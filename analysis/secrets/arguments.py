"""Finds a password among a command's arguments, where only the program says which one it is."""

import re
from collections.abc import Iterator
from functools import cache

from continuity.analysis.secrets.headers import cookies
from continuity.analysis.secrets.quoting import Span, line_after, line_before, value_at
from continuity.analysis.secrets.rule import Rule
from continuity.analysis.secrets.values import is_like_password, is_password, is_token, is_words

# A program, and its options that take a password. A space at the end says that the password may be the next word.
_OPTIONS = {
    r"mysql\w*|mariadb[\w-]*|7z[az]?|(?:un)?rar": ("-p",),
    r"sshpass|mongo\w*|cqlsh|mssql-scripter|rdesktop|nxc|crackmapexec|evil-winrm": ("-p ",),
    r"login": ("-p ",),
    r"sqlcmd|osql|bcp|isql|tsql|mssql-cli|ipmitool|mosquitto_[ps]ub|zip|unzip": ("-P ",),
    r"(?:redis|valkey|keydb)-(?:cli|benchmark)": ("-a ",),
    r"ldap[a-z]+|add-generic-password|add-internet-password": ("-w ",),
    r"ssh-keygen": ("-N ", "-P "),
    r"openssl": ("-k ",),
    r"curl": ("-u ", "-U ", "--user ", "--proxy-user ", "-b "),
    r"https?|xh": ("-a ", "--auth "),
    r"smbclient|rpcclient": ("-U ", "--user "),
    r"lftp": ("-u ",),
    # These often follow one of the above on its line, and their options are their own.
    r"ssh|scp|sftp|rsync|mkdir|cp|ls|ps|find|grep|tar|psql|git|netstat|sudo|pytest": (),
}
# Where the argument is a user, one of these, and the password.
_USER_SEPARATORS = {"curl": ":", "http": ":", "https": ":", "xh": ":", "smbclient": "%", "rpcclient": "%", "lftp": ","}
_HAS_LOGIN = r"\b(?:docker|podman|buildah|skopeo|nerdctl|oras|crane|registry|az|oc|cf|fly|ibmcloud)\W{1,4}login\b"
_GAP = r"""(?:[ \t]{1,16}+(?:\\\n[ \t]{0,16}+)?|\\{0,7}+["'],\s{0,40}+(?=\\*+["']))"""
_OPTION = rf"""(?x)
    (?P<option> - (?<=[\s"']-) (?: -user | -proxy-user | -auth | [sfkl]{{1,4}}u(?=\ )
                              | p | [awnkub](?![a-z]{{2,}}+\s) ) )
    (?P<gap> {_GAP} | =(?<=\w\w=) )? (?=\S)
"""
_WORD = r"""(?:'[^'\n]{0,200}+'|"[^"\n]{0,200}+"|[^\s|;&"]{1,200}+)"""
_FLAGS = r"(?:\ -[a-z]{1,8}+(?:\ \d{1,2}(?=\ ))?){0,4}+"
# After a call's opening bracket: the user, and the comma before the password.
_USER_ARGUMENT = r"""\(\s{0,40}+(?:\\*+["'][^"'\n]{1,80}+["']|[\w.]{1,40}+),\s{0,40}+(?=\\*+["'])"""
_HTPASSWD = rf"""(?x)
    htpasswd (?=[^\n]{{0,24}}\ -[a-z]{{0,6}}b)
    (?: (?=[^\n]{{0,24}}\ -[a-z]{{0,6}}n) {_FLAGS} | {_FLAGS} \ {_WORD} )  # with -n there is no file
    \ {_WORD} [ ]
"""


def _option(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    option = text[slice(*lead.span("option"))]
    option = "-u" if option.endswith("u") else option
    before = text[max(0, lead.start() - 400) : lead.start()]
    if not (takers := _programs_with(option)) or not takers.search(before):
        return
    program, options = _program(before)
    if option + " " not in options and (lead["gap"] or option not in options):
        return
    start, end, _ = value_at(text, lead.end(), min(limit, lead.end() + 1024))
    if option == "-b":
        yield from cookies(text, start, end)
        return
    if program in _USER_SEPARATORS:
        user = re.compile(rf"[^\s{_USER_SEPARATORS[program]}]*+{_USER_SEPARATORS[program]}").match(text, start, end)
        if not user:
            return
        if user.end() == end and len(user[0]) > 16 and is_token(user[0]):  # a key as the user, with no password
            end -= 1
        else:
            start, end = value_at(text, user.end(), limit)[:2] if start == lead.end() else (user.end(), end)
    is_other = r"\d{1,5}:\d{1,5}(?:/\w+)?|[\d.]++:\d++:\d++|--?[a-z][a-z-]*+|[|&;<>\\]{1,2}|(?i:pass(?:word)?)\W?"
    if is_password(text[start:end]) and not re.fullmatch(is_other, text[start:end]):
        yield start, end


@cache
def _programs_with(option: str) -> re.Pattern[str] | None:
    programs = [program for program, options in _OPTIONS.items() if option in map(str.strip, options)]
    return re.compile("|".join(programs)) if programs else None


def _program(before: str) -> tuple[str, tuple[str, ...]]:
    """The last known program of the command that is being written at the end of this text."""
    command = re.split(r"(?<![\\,])\n|\s(?:\|\|?|&&)\s|;\s", before)[-1]
    names = (
        r"""(?:^|(?<=[\s"'`(=])|(?<=bin/)|(?<=\./))(?<!--name\ )(?<!-[fhudU]\ )[a-z7][\w-]*+(?=(?:\.exe)?[\s"'\\])"""
    )
    for name in reversed(re.findall(names, command)):
        if found := re.fullmatch("|".join(f"({program})" for program in _OPTIONS), name):
            if name == "login" and not re.search(_HAS_LOGIN, command):
                break
            return name, list(_OPTIONS.values())[(found.lastindex or 0) - 1]
    return "", ()


def _next_word(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    start, end, quoted = value_at(text, lead.end(), min(limit, lead.end() + 1024))
    word, rest = text[start:end], line_after(text, end, limit)
    in_prose = not quoted and is_words(word) and word.isalpha() and re.match(r" [a-z]++\b(?!\.\w)", rest)
    if is_password(word) and not in_prose:
        yield start, end


def _if_like_password(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    start, end, _ = value_at(text, lead.end(), min(limit, lead.end() + 1024))
    if is_like_password(text[start:end]) and not re.match(
        r"--?[a-z]{3}[a-z-]*+(?:=|$)|/[a-z]{3}|[a-z]{4,}+=[a-z]", text[start:end]
    ):
        yield start, end


def _before_host(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    """Oracle writes `user/password@database`."""
    start, end, quoted = value_at(text, lead.end(), min(limit, lead.end() + 1024))
    if not quoted and (host := re.search(r"""@[\w/(][^@]*+$""", text[start:end])):
        end = start + host.start()
    if is_password(text[start:end]):
        yield start, end


def _in_sql(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    if text[lead.start()] == "I" or re.search(r"(?i)\b(?:user|grant|role)\s", line_before(text, lead.start())):
        yield from _next_word(text, lead, limit)


def _piped(text: str, lead: re.Match[str], limit: int) -> Iterator[Span]:
    line = line_before(text, lead.start() + 1)
    before = line.rpartition("|")[0]
    if echo := re.search(r"\b(?:echo(?: -n)?|printf(?: '?%s'?)?) (?=\S)(?!.*\b(?:echo|printf) )", before):
        line_start = lead.start() + 1 - len(line)
        start, end, _ = value_at(text, line_start + echo.end(), line_start + len(before))
        if "chpasswd" in lead[0]:
            start = text.find(":", start, end) + 1 or end
        if is_password(text[start:end]):
            yield start, end


RULES = [
    Rule("-", _OPTION, _option),
    Rule("pass", r"""pass:(?<=[\s"'=]pass:)(?=[^\s\\]|\\\S\S)(?!["'](?:\s|[,)]))""", _next_word),  # openssl
    Rule("pass", _HTPASSWD, _next_word),
    Rule("pass", "password-stdin", _piped),
    Rule("|", r"\| ?(?:sudo -s |(?:sudo )?chpasswd)", _piped),
    Rule("pass", r"mysqladmin\ [^\n]{0,120}?\ ?password\ ", _next_word),
    Rule("rabbitmqctl", rf"rabbitmqctl\ (?:add_user|change_password)\ {_WORD}\ ", _next_word),
    Rule("identified", r"""identified\ (?:with\ \w{1,40}+\ )?by\ (?:password\ )?(?=\\*+["']|\S{1,64};)""", _in_sql),
    Rule("auth", rf"auth(?:\ ?=\ ?|(?<=basicauth)|(?<=basic_auth)|(?<=digestauth)){_USER_ARGUMENT}", _next_word),
    Rule("cred", rf"credentials?{_USER_ARGUMENT}", _if_like_password),
    Rule("login", rf"login{_USER_ARGUMENT}|login\ (?<=vault\ login\ )(?:token=)?(?=\S)", _if_like_password),
    Rule("auth", r"redis-cli(?:\ -\w\ \S{1,80}+){0,4}+\ auth\ (?:[a-z]{1,32}+\ (?=[^\s|&;#>]|\S{6}))?", _next_word),
    Rule("net user", rf"net\ user\ (?<!\wnet\ user\ ){_WORD}\ (?=\S)", _if_like_password),
    Rule("convertto-securestring", r"""convertto-securestring(?:\ -[a-z]{1,12}+){0,3}+\ (?=\\*+["'])""", _next_word),
    Rule("secret", rf"secret\ set\ \w{{1,80}}+(?:\ {_WORD}){{0,6}}?\ (?:--body[ =]|-b\ ?)", _next_word),  # gh
    Rule("sqlplus", r"""sqlplus(?:\ -[a-z]{1,8}+){0,4}+\ ["']?\w{1,64}+/(?=\S)""", _before_host),
    Rule("@", r"jdbc:oracle:\w{1,8}+:\w{1,64}+/(?=\S)", _before_host),
    Rule(":5432:", r":5432:[\w*-]{1,64}+:[\w*.@-]{1,64}+:(?=\S)", _next_word),  # .pgpass
]
