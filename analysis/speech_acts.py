"""What a message does in a conversation, judged without a model, and which of its sentences carry it."""

import re
from itertools import pairwise

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.sentence_ends import QUOTE_BREAK
from continuity.analysis.text.terms import terms
from continuity.analysis.text.tokens import choose, clip, count_tokens

_ASSENT_TOKENS = 22
_BARE_ASSENT_WORDS = 3
_SYMBOLS = str.maketrans("", "", "/\\|{}[]<>=$#@_~^*+%;0123456789")
_PASTED_SYMBOLS = 0.08
_READ_AT_MOST = 20_000  # characters; a reply makes its point well before that

_ASSENT = lazy_pattern(
    r"\W*(?:(?:ok(?:ay)?|y|yes|yeah|yep|yup|sure|fine|alright|agreed|approved|lgtm|sounds? good|please do|proceed"
    r"|go (?:ahead|for it|with)|do (?:it|that|both)|let'?s (?:do (?:it|that)|go with)|option \w"
    r"|the (?:first|second|last) one|ja|oui|sí|да)\b|[1-9a-d]\W*$|好|可以|行|同意|是的|就这|はい)",
    re.IGNORECASE,
)
_NUDGE = lazy_pattern(
    r"^\W*(?:continue|go on|carry on|keep going|hi|hello|hey|继续)\W*$|\bthank(?:s| you)\W*$|谢谢", re.I
)
_THANKS = lazy_pattern(r"\b(?:thanks|thank you|danke|merci|gracias|obrigad[oa]|спасибо)\W*$|谢谢|ありがとう|감사", re.I)
_CONCEDES = lazy_pattern(
    r"\W*(?:(?:ah|oh|yes)\W+)?(?:you'?re (?:\w+ )?right|agreed|good (?:point|catch|call)|got it|right\b|fair)", re.I
)
_GOES_ON = lazy_pattern(
    r"^\W*(?:and|but|so|yes|yeah|hm+|oh|what about|why|that|it|this|und|aber|et|mais|pero|mas|и|но)\b"
    r"|\b(?:also|still|again|too|then|auch|aussi|también|também|тоже)\b|还|也|まだ|それ|はい|아직",
    re.IGNORECASE,
)
_ANEW = lazy_pattern(
    r"\W*(?:(?:ok(?:ay)?|good|great|thanks|nice)\W+)*(?:(?:now|next|jetzt|maintenant|ahora|agora|теперь)\b(?! it)"
    r"|(?:a )?(?:new|different|another|separate) (?:task|feature|topic|thing)|unrelated|moving on|接下来|次に|次は)",
    re.IGNORECASE,
)
_HOUSEKEEPING = lazy_pattern(
    r"!|/(?:compact|clear|new|resume|rewind|branch|fork|exit|quit|model|effort|config|permissions|status|context|cost"
    r"|usage|mcp|ide|theme|skills|help|login|doctor|rename|export)(?:\s|$)"
)
_CORRECTION = lazy_pattern(
    r"^\W*(?:no|nope|wait|stop|actually|wrong|not (?:that|this|like|what))\b"
    r"|(?<!\bi )(?<!we )(?<!they )\b(?:don'?t|do not|never) (?!know|see|think|understand|get\b|have\b|work|seem|mind)"
    r"|\bi (?:don'?t|do not) (?:want|like)\b|\b(?:i (?:said|told you|meant|asked)|that'?s (?:wrong|not)|revert|undo"
    r"|from now on|must not|should ?n[o']t|always (?:use|run|keep|ask))\b"
    r"|\b(?:incorrect|the wrong|is wrong|instead of|rather than|you broke|put it back)\b|, not (?!sure|yet)|^not the\b"
    r"|不要|不对|不是这|别[再用改动删]|错了",
    re.IGNORECASE,
)
_RECOMMENDS = lazy_pattern(
    r"\b(?:recommend\w*|suggest|propose|i'?d (?:go|use|pick|lean)|best (?:option|approach)|we (?:should|could))\b"
    r"|建议|推荐",
    re.IGNORECASE,
)
_REASON = lazy_pattern(
    r"\b(?:because|since|so that|which means|root cause|the (?:issue|problem|bug|cause) (?:is|was))\b|因为|原因", re.I
)
_FILLER = lazy_pattern(
    r"^(?:(?:perfect|great|excellent|done|good|awesome|got it|sure|okay|ok|alright|absolutely|all done|i see"
    r"|(?:good|great) (?:point|question|catch|idea)|you'?re (?:absolutely )?right)(?:[!.,:]+\s*|$))+",
    re.IGNORECASE,
)
_NARRATION = lazy_pattern(
    r"(?:now,? |first,? |next,? )?(?:let me|let's|i'll|i will|i need to|i'm going to|here'?s (?:a|what|the)|here is"
    r"|i (?:now )?have (?:a \w+|enough) (?:understanding|picture|context|information))\b",
    re.IGNORECASE,
)
_COURTESY = lazy_pattern(r"anything else|how can i help|what would you like|any (?:other|further) ", re.IGNORECASE)
_FENCED = lazy_pattern(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_NOT_PROSE = lazy_pattern(r"\s*(?:#{1,6} |\||[-=*_─]{3,}\s*$|\*\*[\w ]{1,25}:?\*\*:?\s*$)")
_DECORATION = lazy_pattern(r"^\s*(?:[-*•>]|\d+[.)])\s+|\*\*|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?")
_LINK = lazy_pattern(r"\[([^\]\n]{1,200})\]\([^)\n]{1,500}\)")


def is_assent(text: str) -> bool:
    """So short a yes that it means nothing without what it answers."""
    return len(text) < 200 and count_tokens(text) <= _ASSENT_TOKENS and bool(_ASSENT.match(text)) and "?" not in text


def accepts(assent: str, reply: str) -> bool:
    """People also open a new request with "ok". A longer yes needs something on offer."""
    if not is_assent(assent) or is_correction(assent):
        return False
    return len(assent.split()) <= _BARE_ASSENT_WORDS or bool(closing_question(reply) or _RECOMMENDS.search(reply))


def is_nudge(text: str) -> bool:
    return len(text) < 40 and bool(_NUDGE.search(text))


def is_thanks(text: str) -> bool:
    return len(text) < 60 and bool(_THANKS.search(text))


def goes_on(text: str) -> bool:
    """Whether a prompt opens as an addition to what was just asked or done."""
    return bool(_GOES_ON.search(text[:80]))


def concedes(reply: str) -> bool:
    return bool(_CONCEDES.match(reply.replace("’", "'")))


def symbol_share(text: str) -> float:
    return 1 - len(text.translate(_SYMBOLS)) / max(len(text), 1)


def looks_pasted(text: str) -> bool:
    """A terminal's output, a path or a link, which people paste in answer to what is going on."""
    return symbol_share(text) > _PASTED_SYMBOLS


def starts_anew(text: str) -> bool:
    return bool(_ANEW.match(text))


def is_announcement(sentence: str) -> bool:
    return bool(_NARRATION.match(sentence))


def is_courtesy(sentence: str) -> bool:
    return len(sentence) < 80 and bool(_COURTESY.search(sentence))


def is_housekeeping(command: str) -> bool:
    """A shell command, or a slash command that manages the session. The agent may go on working after either."""
    return bool(_HOUSEKEEPING.match(command))


def is_correction(text: str) -> bool:
    return bool(_CORRECTION.search(text[:600].replace("’", "'")))


def gist(reply: str, tokens: int) -> str:
    """The reply's opening statements and the reasons that it gives, without pleasantries and announcements."""
    said = [each for each in _sentences(reply) if not _NARRATION.match(each) and not each.endswith(("?", "？"))]
    recommended, reasons = _where(_RECOMMENDS, said), _where(_REASON, said)
    return _chosen(said, [*recommended[-1:], 0, *reasons[:2], *range(len(said))], tokens)


def proposal(reply: str, assent: str, tokens: int) -> str:
    """What the assent says yes to: the recommendation, what the assent itself names, and the closing question."""
    said = _sentences(reply)
    named = set(terms(assent))
    recommended = _where(_RECOMMENDS, said)
    mentioned = [index for index, each in enumerate(said) if named.intersection(terms(each))]
    from_the_end = list(range(len(said) - 1, -1, -1))
    return _chosen(said, [*recommended[::-1], *from_the_end[:1], *mentioned[::-1], *from_the_end], tokens)


def hands_back(reply: str) -> bool:
    """Whether the reply ends on a statement or a question, and not on announcing the next step."""
    return any(not _NARRATION.match(last) and not last.endswith(":") for last in _sentences(reply)[-1:])


def closing_question(reply: str) -> str | None:
    """What the reply ends by asking, unless that is mere politeness."""
    asked = [each for each in _sentences(reply)[-2:] if each.endswith(("?", "？")) and not _COURTESY.search(each)]
    return " ".join(asked) or None


def _sentences(markdown: str) -> list[str]:
    lines = [line for line in _FENCED.sub("", markdown[:_READ_AT_MOST]).splitlines() if not _NOT_PROSE.match(line)]
    plain = (_FILLER.sub("", one_line(_DECORATION.sub("", _LINK.sub(r"\1", line)))) for line in lines)
    said = [sentence for line in plain for sentence in QUOTE_BREAK.split(line) if sentence]
    # One announcement straight after another means that the first led into code, which is left out.
    return [each for each, following in pairwise([*said, ""]) if not (each.endswith(":") and following.endswith(":"))]


def _where(pattern: re.Pattern[str], sentences: list[str]) -> list[int]:
    return [index for index, sentence in enumerate(sentences) if pattern.search(sentence)]


def _chosen(sentences: list[str], preference: list[int], tokens: int) -> str:
    """As many of the preferred sentences as fit, in their own order, with the gaps marked."""
    if not sentences:
        return ""
    # The first needs no separator, and is clipped below if it is too long by itself.
    chosen = choose(sentences, dict.fromkeys(preference), tokens + 1) or preference[:1]
    while len(chosen) > 1 and sentences[chosen[-1]].endswith(":"):  # it would announce a list that is not shown
        chosen.pop()
    text = sentences[chosen[0]]
    for before, index in pairwise(chosen):
        joint = " " if text.endswith((".", "!", "?", ":", "。", "：")) else "; "
        text += (joint if index == before + 1 else " […] ") + sentences[index]
    return clip(text, tokens + len(chosen))
