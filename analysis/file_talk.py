"""What a message says about files: which it names, and which of its sentences lay down a rule or give a reason.

A change to what these return needs a new version of the projector `edits`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.sentence_ends import QUOTE_BREAK

_READ_AT_MOST = 20_000  # characters

_PART = r"[A-Za-z0-9_.\-\u00c0-\u024f\u0400-\u04ff]"
_PATH = lazy_pattern(rf"(?<!{_PART})(?:[A-Za-z]:(?=[/\\]))?(?:{_PART}|[/\\])++")
_FILE_NAME = lazy_pattern(r".*\.[A-Za-z]\w{0,11}|[A-Z][a-z]+file|LICENSE|CODEOWNERS|README|CHANGELOG")
_NO_FILE = lazy_pattern(r"e\.g|i\.e|[ap]\.m|z\.b", re.IGNORECASE)
_EXTENSION = lazy_pattern(r"\.[A-Za-z]")
_SIGNS_OF_A_FILE = ("/", "file", "LICENSE", "CODEOWNERS", "README", "CHANGELOG")
_URL = lazy_pattern(r"\bhttps?://\S+")

_RULE = lazy_pattern(
    r"(?:^\W*|[,;:–—] *|- |\b(?:please|and|but|so|just|also|you|we|should|must|let'?s) )"
    r"(?:never|always|do ?n[o']t(?! (?:know|see|think|have|worry|forget|understand))|avoid|keep(?! going)|stop \w+ing"
    r"|only (?:use|edit|change|touch|add))\b"
    r"|\b(?:must(?! (?:have|be (?:a|the|some)))|should ?n[o']t|should (?:only|stay|remain)"
    r"|ha(?:s|ve) to (?:stay|remain)"
    r"|from now on|i(?:'d| would)? (?:\w+ly )?prefer|i do ?n[o']t (?:want|like)|better not to|off[- ]limits|hands off"
    r"|leave \S+ (?:\S+ )?(?:alone|as it is|untouched)|(?:is|are) (?:auto-?)?(?:generated|vendored|frozen|deprecated)"
    r"|(?:is|are) not to be|not allowed to|nobody may|may not)\b"
    r"|\b(?:nie(?:mals)?|immer|darf nicht|nicht (?:ändern|anfassen|bearbeiten)|jamais|toujours|ne \w+ pas"
    r"|nunca|siempre|sempre|no (?:toques|edites|cambies|modifiques|uses)|não (?:edite|altere|mexa|use)"
    r"|никогда|всегда|нельзя|не (?:трогай|меняй|редактируй|используй)\w*)\b"
    r"|不要|别[再用改动删碰]|必须|禁止|不能|不准|务必|ないで|必ず|してはいけ|ないよう|지 ?마|반드시",
    re.IGNORECASE,
)
_REASON = lazy_pattern(
    r"\b(?:because|so that|since (?:it|they|we|the|that|this|several|some|many|most|no)"
    r"|so (?:it|they|we|no\w*) (?:stays?|keeps?|cannot|can't|do(?:es)?n't|won't|never|no longer)"
    r"|otherwise|to (?:avoid|prevent)|on purpose|(?<!that )(?:deliberately|intentionally)|by design"
    r"|(?:i|we) (?:decided|chose)"
    r"|weil|damit|parce qu\w*|afin d\w*|porque|para (?:que|evitar)|потому что|чтобы)\b"
    r"|因为|为了|以免|原因是|ため[、に]|ので、|なぜなら|때문",
    re.IGNORECASE,
)
_EXPLANATION = lazy_pattern(
    r"\b(?:so|instead of|rather than|since|root cause|the (?:issue|problem|bug|cause|reason|fix) (?:is|was)|caused by"
    r"|which (?:means|caus\w+|made|makes|broke))\b|原因|問題は|问题是",
    re.IGNORECASE,
)
_ANNOUNCEMENT = lazy_pattern(
    r"(?:(?:now|first|next|then),? )?(?:let me|let's|i'll|i will|(?:i|we) need to|i'm (?:also )?[\w-]+ing)\b",
    re.IGNORECASE,
)
_PASSING = lazy_pattern(
    r"\b(?:(?:is|are) still \w+ing|still fail\w*|remaining \w*(?:failure|error)s?|then i'll)\b", re.I
)
_SUGGESTION = lazy_pattern(
    r"\b(?:i can|could|would|might|maybe|should|consider|recommend\w*|suggest\w*|option)\b|'d ", re.I
)
_RECOMMENDATION = lazy_pattern(r"\b(?:recommend\w*|suggest|propose|i'd|we should|best)\b|建议|推荐|おすすめ|推奨", re.I)
_REFERENCE = lazy_pattern(
    r"\b(?:it|its|them|they|there|(?:that|this|the) (?:file|one))\b|它|[这那]个文件|[こそ]のファイル", re.I
)

# Text that is pasted from a terminal is wrapped: a long line ends in mid-sentence, or a command's in a backslash.
_WRAP = r"(?<=[^\n]{59}[a-z, \r])\n(?= *[a-z]+[ .,'’])|(?<= \\)\n"
_LINE = lazy_pattern(rf"^[ \t]*```(?s:.*?)(?:^[ \t]*```|\Z)|^(.+(?:(?:{_WRAP}).+)*)$", re.MULTILINE)
_NOT_PROSE = lazy_pattern(r"\s*(?:#{1,6} |\||[-=*_─]{3,}\s*$|\*\*[\w ]{1,25}:?\*\*:?\s*$)")
_MARKUP = lazy_pattern(r"^\s*(?:[-*•>]|\d+[.)])\s+|\*\*|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?")
_LINK = lazy_pattern(r"\[([^\]\n]{1,200})\]\([^)\n]{1,500}\)")


class Sentence(NamedTuple):
    """It knows its place in the message, since a supersession may take that part alone."""

    start: int
    end: int
    words: str

    @property
    def asks(self) -> bool:
        return bool(re.search(r"[?？][\W\s]*$", self.words))

    @property
    def is_rule(self) -> bool:
        """Whether, from a person, it is meant to hold beyond the task at hand."""
        return not self.asks and bool(_RULE.search(self._plain))

    @property
    def gives_reason(self) -> bool:
        return not self.asks and bool(_REASON.search(self._plain))

    @property
    def explains(self) -> bool:
        """A reason, or something weaker: a cause, or what was passed over."""
        return self.gives_reason or bool(_EXPLANATION.search(self._plain))

    @property
    def announces(self) -> bool:
        return bool(_ANNOUNCEMENT.match(self._plain))

    @property
    def is_passing(self) -> bool:
        """Whether it tells how far the work has come, which is soon untrue."""
        return bool(_PASSING.search(self._plain))

    @property
    def introduces(self) -> bool:
        return self.words.endswith((":", "："))

    @property
    def suggests(self) -> bool:
        return bool(_SUGGESTION.search(self._plain))

    @property
    def recommends(self) -> bool:
        return bool(_RECOMMENDATION.search(self._plain))

    @property
    def refers_back(self) -> bool:
        return bool(_REFERENCE.search(self._plain))

    @property
    def _plain(self) -> str:
        return self.words.replace("’", "'")


def sentences_in(markdown: str) -> list[Sentence]:
    """Those of its prose, without code blocks, headings and tables."""
    found = []
    for line in _LINE.finditer(markdown, 0, _READ_AT_MOST):
        if not line[1] or _NOT_PROSE.match(line[1]):
            continue
        start = line.start()
        for part in QUOTE_BREAK.split(line[1]):
            start = markdown.index(part, start)
            if words := one_line(_MARKUP.sub("", _LINK.sub(r"\1", part))):
                found.append(Sentence(start, start + len(part), words))
            start += len(part)
    return found


def as_one(said: Sequence[Sentence]) -> str:
    """The items of a list often end in no stop, and would run together."""
    ended = (each.words if each.words.endswith(tuple(".!?:;,。！？：")) else f"{each.words};" for each in said[:-1])
    return " ".join((*ended, *(each.words for each in said[-1:])))


def may_name_a_file(text: str) -> bool:
    """A quick look, which spares most turns the rest."""
    text = text[:_READ_AT_MOST]
    return bool(_EXTENSION.search(text)) or any(map(text.__contains__, _SIGNS_OF_A_FILE))


def files_named(text: str) -> Iterator[str]:
    """As they are written, with forward slashes. A folder counts if it is written with a slash at its end."""
    for match in _PATH.finditer(_URL.sub("", text)):
        path = match[0].replace("\\", "/").rstrip(".-").removeprefix("./")
        name = path.rpartition("/")[2]
        if (_FILE_NAME.fullmatch(name) and not _NO_FILE.fullmatch(name)) if name else path.strip("./"):
            yield path
