"""Tells a secret from a placeholder, from code and from words.

A random password may begin like any of them. So each must fit as a whole, and its letters must read as words.
"""

import re

REDACTED = "[redacted]"
FORGOTTEN = "[forgotten]"

# A value is judged by this much of its start.
JUDGED = 256

_PLACEHOLDER = r"""(?x)
    (?: \$\{ [A-Za-z_][\w.]*+ (?: :[-?+=][^}]*+ )? \} | \$\d | \$\{\d\} | \{\d?\} | %[sdrv] | %\(\w++\)s
      | \$(?:env:)? (?: [A-Z][A-Z_]*+\d? | [a-z][a-z_]*+ )
      | (?P<same>.)(?P=same)*+
      | (?i: true|false|yes|no|none|null|nil|undefined|required|optional )
      | (?i: str|string|bool|bytes|text|any|object|number|function|u?int\d\d?(?:array)? ) \??
      | (?i: (?:my)?password|passwd|pass|pwd|secret|token )
    ) [,;.:)\]}]{0,3}+ $
  | \$?\{\{\ | \{\{\.?[A-Za-z][\w.]*+\}\} | \$\([a-z]{2,}+(?:\ |$|\)$) | <%= | [|>][+-]?$ | !(?:vault|Ref|Sub|secret)\b
  | [a-z][a-z0-9+]{1,15}+:// | /(?:bin|etc|home|mnt|opt|run|srv|tmp|usr|var|Users)/
  | (?i: your (?: [a-z_\ -]++ (?![!@\#$%^&*]\w|\d) | .*? (?:key|token|secret|password) ) )
  | [\w\ <:-]*? (?: \.\.\. | … | \*\*\* | (?i:xxxx) ) [\w\ .*>,)-]*+ $
  | (?: %[sd] [\w\ ,:.-]?+ ){2,}+ $ | \$\{(?:["']|\w++\}`) | <[a-z]++>[:{<] | &(?:lt|\#x3C);[A-Za-z]{4,}+[>&|]
  | (?: \$[a-z_]{4,}+ [:/@]? ){2,}+ $
  | \(? (?: \.[*+]\??\)?$ | \\[wSd][*+] | \[\^[^\]]{1,8}\] | \(\?[=!:P] | /\^[A-Za-z]{3} )   # a pattern
  | .* \[ [^\]]*? (?: a-z | A-Z | 0-9 )
"""
# A variable that is put into a text.
_INSERTED = r"""(?x)
    \{ ([A-Za-z_][A-Za-z_.]{3,}+) (?: \} | \[[:\d"'] | ![rs]\} | :[,.<>\d]{1,4}f?\} )
  | [$\#]\{ ([A-Za-z_][A-Za-z_.]{3,}+)
"""
# These need words in them too.
_REFERENCE = r"""(?x)
    (?: \$(?:env:)?[A-Za-z_][\w.]*+(?<![a-z]\d\d)(?<!\d{3}) | %\w++% | @\w++@
      | [$\#]?\{[\w.:!\[\]()'" -]++\} | \$\(\w++\)
      | <[\w |/.:-]++> | \[[A-Za-z_ -]++\] | \([A-Za-z_ -]++\)
      | (?: [~.]{0,2}/ | [A-Z]:\\\\? ) [\w.-]++ (?: [/\\]++[\w.-]*+ )*+
    ) [,;.:)\]}]{0,3}+ $
  | <[A-Za-z][a-z]++$
  | [\w ./:-]*+ (?: (?: \$?\{[A-Za-z_][\w.()\[\]]*+\} | \$[A-Z][A-Z_]{3,}+ ) [\w ./:-]*+ )++ $
"""
# No token looks like these: a file, a time, a version or a fraction, and the address of a wallet.
_FACT = r"""(?x)
    (?: (?: ~ | \.\.? ) / [\w./-]++ | [\w./-]+ \. (?:pem|key|crt|der|pub|ppk|p8|p12|pfx|jks|gpg|asc|json|ya?ml|txt)
      | \d{4}-\d\d-\d\d (?: [T_] [\d:.+Z-]++ )?
      | [\^~<>=]{0,2}+ (?:v|[A-Z]{2})? \d++ (?:\.\d++)++ (?: [+-]?[a-z]{1,8}+ [\d.]*+ )?
      | 0x[\dA-Fa-f]{40}
    ) [,;]?$
"""
# A secret could look like these, so they count only where the name says little.
_SETTING = r"""(?x)
    (?: \d++ [a-z]{0,2} | 0x[\dA-Fa-f]{1,16}+ | [A-Z]{2,}+-\d++ | /[a-z]++\d*+
      | [a-z]++\d{0,3}+ (?: [-_./] (?: [a-z]++\d{0,3}+ | \d++[a-z]? ) ){2,}+
      | [A-Z]++\d{0,3}+ (?: [-_] (?: [A-Z]++\d{0,3}+ | \d++ ) ){2,}+
      | [a-z][a-z./-]{2,}+ [:/] [a-z\d:./_-]++                                  # an image, a path, a cache's key
      | [\w.+-]++ @ [a-z\d-]++ (?:\.[a-z]{2,}+)++
    ) [,;]?$
"""
_WORDS = r"""(?x)
    [(\[<|*_`'"$@:-]{0,3}+ [A-Za-z\d]++ (?: (?:__|::|[-_./:|'\ ]) [A-Za-z\d]++ )*+ [)\]>|*_`'",;.:!?]{0,4}+ $
"""
# What people make of a word, digits and symbols.
_CHOSEN = r"""(?x)
    (?=[!-~]{6,}+$) (?=.*\d) [^A-Za-z]{0,7}+ [A-Za-z] (?<![.~]/.)
"""
# What has those too: a member, a call, a path, a variable of a shell, and a numbered variable.
_NOT_CHOSEN = r"""(?x)
    0x | .*? (?: (?<!^\d)(?<!^\d\d) \.[A-Za-z_] | -> | ::\w | \\ | /.*/ | (?: [a-z]\d? | 32 | 64 | 256 | 512 ) [(\[]$ )
  | [^(\[{<]*+ . .* [)\]}>,"']
  | [$%@] [A-Z][A-Z_]*+ (?:\d\d?[A-Z_]*+)?+ \W*+$ | \$ .* (?i:pass|pw|secret|token|key)
  | [*&(!]?+ (?=[a-z_]) (?: \w* (?i:pass|pw|secret|token|key) [A-Za-z_]*+ \d | [a-z\d]*+ (?:_[a-z]++\d?)++ ) [,;()]*+$
"""
_NAME = r"[A-Za-z_$]\w*+"
_CODE = rf"""(?x)
    (?: [&*!(\[{{@-] | \*\* | !! | !\( | \(\( | \[\( | \{{\*\* )?
    (?P<names> {_NAME} (?: (?: [?!]?\. | -> | :: ) \#? {_NAME} )*+ )
    (?: (?P<bracket> (?:\?\.|!|\.)? [(\[<{{] ) | [!?]? [,;:)\]}}]{{0,4}}+ $ | (?P<goes_on> [,;=+)|&] ) )
"""
_SURELY_CODE = r"""(?x)
    \$?[a-z]{2,}+ (?: \.[a-z_]{4,}+\( | (?:::|->)[a-z_]{3} ) | JSON\.
  | \([a-z_]++\)(?:\.|->)[a-z_]{3} | \(?\d++[uUL]*+<<\d | 0x[\dA-Fa-f]{1,8}+[,;)]
  | \$[a-z_]{2,}+->[{\[(] | qr/[\[(^\\] | qq?\{\(\?                                # Perl
"""
# Chance can read as words. But it runs on for longer than they do, or has pairs of letters that English lacks.
_NOISE = r"""(?x)
    [a-z\d]{16,}+$
  | (?=[A-Za-z\d]{12,}+$) (?i: (?> .*? (?: q[^ul\d] | [jvxz][bdfghjkmnqrvwxz] | [bcdfghkmpw][jqxz] ) ){2} )
"""
_BRACKETS = {"(": ")", "[": "]", "{": "}", "<": ">"}


def is_password(value: str) -> bool:
    """Any literal can be a password."""
    return value == value.strip() and not is_placeholder(value)


def is_token(value: str) -> bool:
    """Parsers and caches have tokens too, so a secret one must be more than words."""
    value = value[:JUDGED]
    if not re.fullmatch(r"[!-~]{8,}", value) or is_placeholder(value) or re.match(_FACT, value):
        return False
    return bool(re.search(r"\d", value) or re.match(_NOISE, value)) or not is_words(value)


def is_random(value: str) -> bool:
    """What it takes where the name says little."""
    value = value[:JUDGED]
    return is_token(value) and not _is_setting(value) and (bool(re.match(_NOISE, value)) or not _reads(value))


def is_like_password(value: str) -> bool:
    """What it takes where the name may or may not be that of a password: more than words, and no setting."""
    value = value[:JUDGED]
    if not re.fullmatch(r"[!-~]{6,}", value) or is_placeholder(value) or _is_setting(value):
        return False
    return bool(re.search(r"\d|[A-Za-z](?:[!#$%^&*]|@.)", value)) or is_random(value)


def _is_setting(value: str) -> bool:
    return not re.search("[A-Za-z]", value) or bool(re.match(_FACT, value) or re.match(_SETTING, value))


def is_placeholder(value: str) -> bool:
    value = value[:JUDGED]
    if REDACTED in value or FORGOTTEN in value:
        rest = value.replace(REDACTED, "").replace(FORGOTTEN, "")
        return len(re.findall(r"\w", rest)) < 3 or " " in rest or _reads(rest)
    # The first test is for a marker that a cut went through.
    if REDACTED.startswith(value) or re.match(_PLACEHOLDER, value):
        return True
    if "{" in value and any(_reads("".join(names)) for names in re.findall(_INSERTED, value)):
        return True
    return bool(re.match(_REFERENCE, value)) and (len(value) < 8 or _reads(value)) and not is_chosen(value)


def is_chosen(value: str) -> bool:
    """Say whether this is written as people write passwords, such as `@Tiger2031` and `Tig3r$`."""
    return bool(re.match(_CHOSEN, value[:JUDGED])) and not re.match(_NOT_CHOSEN, value[:JUDGED])


def is_words(value: str) -> bool:
    return bool(re.match(_WORDS, value)) and _reads(value)


def is_name(value: str) -> bool:
    """Say whether this could be the name of a variable."""
    return bool(re.fullmatch(r"[A-Za-z_]\w*+", value)) and (len(value) < 8 or _reads(value))


def is_code(value: str, line: str) -> bool:
    """Say whether a value without quotes is an expression. `line` runs from its start to the end of its line."""
    if re.match(_SURELY_CODE, value):
        return True
    code = re.match(_CODE, value)
    if not code:
        return bool(re.match(r"""[(\[{]++(?:$|[bf]?["']|\d,)|\(\)|\\$""", value)) and _brackets_fit(line)
    names = code["names"]
    if re.fullmatch(r"\$?\w++[!?]?|\([A-Za-z]++\d{2,}+\)", value):
        return False
    # Chance seldom makes four small letters in a row, or a capital and four.
    begins_well = bool(re.match(r"(?:[a-z_]{4}|[A-Z][a-z]{4}|[a-z]{1,2}\d\d[a-z]{4}|[a-z]{2,3}\.[a-z_]{3})", names))
    if code["bracket"]:
        if begins_well and _reads(value) and not re.search(r";(?!\\n)|[~@]|[)\]]\w", value):
            return True
        is_short = re.match(r"""[a-z_.]{3,}+\d{0,3}+[(\[]|[A-Za-z]{1,2}[(\[](?:["']|:-?\d|[a-z_]*+\d?[,)\]])""", value)
        return bool(begins_well or is_short or _reads(names)) and _brackets_fit(line)
    if code["goes_on"]:
        return begins_well and _reads(value) and bool(re.search(r"[().]", value))
    is_path = re.fullmatch(r"[a-z_.]++|[a-z]{2,}+\d++[a-z]*+\.(?:[A-Z][a-z]++\d*+){2,}+", names)
    return len(value) < 6 or _reads(names) or (begins_well and "." in names) or bool(is_path)


def _brackets_fit(line: str) -> bool:
    """Say whether each bracket is closed in turn, or the line breaks where code would."""
    line = re.sub(r""""[^"]*+"|'[^']*+'|`[^`]*+`|[=-]>|\s[<>]=?\s|\s(?:\#|//)\s.*""", " ", line)
    if re.search(r"[\\^~@#`]|[\w)\]][$%]|[)\]]\w", line.partition(" ")[0]):
        return False
    expected: list[str] = []
    for mark in re.findall(r"[(\[{<>}\])]", line):
        if mark in _BRACKETS:
            expected.append(_BRACKETS[mark])
        elif not expected or expected.pop() != mark:
            return False
        elif not expected:
            return True
    return line.rstrip().endswith(("(", "[", "{", ",")) or len(line) > 160


def _reads(value: str) -> bool:
    """Say whether most of the letters and digits make up what could be words."""
    value = value[:80]
    runs = re.findall(r"[A-Za-z\d]++", value)
    pieces = re.findall(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++", value)
    length = sum(map(len, runs))
    if len(pieces) - len(runs) > 1 + length / 6:  # the case changes too often
        return False
    words = list(filter(_could_be_word, pieces))
    if words and re.fullmatch(r"(?:[a-z]++\d?_){2,}+[a-z]++", value):
        return True
    in_words = sum(map(len, words))
    return in_words >= 3 + 2 * (len(pieces) - len(words)) and 2 * in_words > length


def _could_be_word(piece: str) -> bool:
    return bool(
        re.fullmatch(
            r"(?=.{3,19}$)(?:[^aeiouy]{0,4}+[aeiouy]++)++[^aeiouy]{0,4}|pwd?|cfg|ctx|str|srv|db|fds?|rc|jwt|https?x?"
            r"|passphrase",
            piece.lower(),
        )
    )
