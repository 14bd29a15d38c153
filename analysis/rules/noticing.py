"""Finds the sentences of a prompt that are lasting instructions. A missed one costs less than a false one."""

import re
from collections.abc import Iterator

from continuity.analysis.rules.cues import LASTING, TAKEN_BACK, TELLTALES
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.sentence_ends import QUOTE_BREAK
from continuity.analysis.text.tokens import count_tokens

Span = tuple[int, int]

_TYPED_CHARACTERS = 1_200  # a longer prompt is mostly pasted, and only its first line is surely the person's
_TYPED_LINES = 12
_SENTENCE_TOKENS = range(4, 56)
_MOST_IN_A_PROMPT = 3  # more make it a document of rules

_LASTING, _TAKEN_BACK = lazy_pattern(LASTING), lazy_pattern(TAKEN_BACK)
_FENCED = r"(?s:```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z))"
_QUOTED = r"""(?s:"[^"]*"|“[^”]*”|„[^“”]*[“”]|«[^»]*»|「[^」]*」|『[^』]*』)|`[^`\n]*`|(?<!\w)['‘][^\n]*?['’](?!\w)"""
# From a heading, a tag, a rule or a label for a speaker or a level on, the rest is a document or a transcript.
_DOCUMENT = (
    r"(?im)^[ \t]*(?:#{1,6} |<[a-z][\w-]*[ >]|[-=_*]{3,}\s*$|[$%❯⏺●⎿] |you are an? "
    r"|\[?(?:user|assistant|system|human|from|subject|error|warn(?:ing)?|info|hint|traceback)[]:])"
)
_QUOTED_LINE = r"[ \t]*(?:[>|]|//|#|/?\*\*? ?@)|(?: {4}|\t)"
_LIST_MARKER = r"[ \t]*(?:(?:[-*•]|\d+[.)])[ \t]+)?"
# What a colon brings in is somebody else's, unless the person calls it a rule.
_OWN_COLON = (
    r"(?i)\W*(?:\w+\W+){0,3}?(?:rules?|note|important|remember|reminder|btw|also|please|thing|reference|now on"
    r"|going forward|future|convention|policy|before|already|times|记住|注意)\W*$"
)
_OF_OTHERS = r"(?i)\b(?:th(?:is|ese|eir)|his|her|its|review|translate|rewrite|summari[sz]e|check)\b(?! repo| project)"


def lasting_instructions(prompt: str) -> list[Span]:
    """Where in the prompt they stand."""
    plain = _plain(prompt[:_TYPED_CHARACTERS])
    if plain.isascii() and not any(map(plain.__contains__, TELLTALES)):
        return []
    typed = _typed_part(prompt)
    found = []
    for start, end, words in _sentences(typed):
        cue = _LASTING.search(words)
        if cue and not _TAKEN_BACK.search(words) and count_tokens(typed[start:end]) in _SENTENCE_TOKENS:
            found.append((start, end))
    return found if len(found) <= _MOST_IN_A_PROMPT else []


def _typed_part(prompt: str) -> str:
    if len(prompt) > _TYPED_CHARACTERS or prompt.count("\n") >= _TYPED_LINES:
        first_line, ends, _ = prompt[:_TYPED_CHARACTERS].partition("\n")
        prompt = first_line if ends else ""
    document = re.search(_DOCUMENT, prompt)
    return prompt[: document.start()] if document else prompt


def _sentences(typed: str) -> Iterator[tuple[int, int, str]]:
    """Each of the person's own, with its words in lower case and whatever it quotes blanked out."""
    own = re.sub(_FENCED, lambda code: "\n" * len(code[0]), typed)
    own = re.sub(_QUOTED, lambda quote: "x" * len(quote[0]), own)
    for line in re.finditer(r".+", own):
        if re.match(_QUOTED_LINE, line[0]):
            continue
        marker = re.match(_LIST_MARKER, line[0])
        start = line.start() + (marker.end() if marker else 0)
        for sentence in QUOTE_BREAK.split(own[start : line.end()]):
            start = own.index(sentence, start)
            words = sentence.rstrip()
            before, *after = re.split(r":(?:\s|$)|：", words, maxsplit=1)
            if after and (not re.match(_OWN_COLON, before) or re.search(_OF_OTHERS, before)):
                if after[0]:
                    yield start, start + len(words), _plain(before)
                # After a block in a fence or in quotes, the person is speaking again.
                if not re.match(r"\s*(?:```|~~~|[\">“«「])", typed[start + len(before) + 1 :]):
                    return
            elif not words.endswith((":", "：")):
                yield start, start + len(words), _plain(words)
            start += len(sentence)


def _plain(words: str) -> str:
    return words.lower().replace("’", "'").replace("*", "")
