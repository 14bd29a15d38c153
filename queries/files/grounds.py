"""The request and the reason behind a change to a file, in whole sentences, each with its speaker."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import groupby

from continuity.analysis.file_talk import Sentence, as_one, files_named, sentences_in
from continuity.analysis.speech_acts import closing_question, is_nudge, proposal
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.terms import terms
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.events.types import Model
from continuity.projections.story.exchanges import Exchange
from continuity.projections.tables.edit_notes import name_of
from continuity.projections.tables.turns import Turn
from continuity.queries.scope import Scope
from continuity.queries.superseded import Supersessions, whole_label
from continuity.queries.wording import author

_QUOTE_TOKENS = 90
_QUESTION_TOKENS = 30
_REASON_SENTENCES = 3
_SHORT_ANSWER = 16  # characters
_NAMED = 10  # the weight of naming the file, which nothing else adds up to
_LEAST_TERMS = 4  # a sentence with fewer says nothing by itself: "Yep, agreed."
_LIST_REACH = 3  # exchanges; people work through a numbered list over several prompts
_FEW_FILES = 3  # what is said of a change to so few is said of each

# A prompt of these words alone points at something that was said before.
_POINTING = frozenset(
    terms(
        "yes yeah ok okay sure good great please thanks do go ahead on continue proceed carry keep going next try again"
        " fix apply implement make change commit push run let option options first second third last one both all"
        " sounds looks retry resume finish rest remaining step weiter"
    )
)
_POINTS_BACK = lazy_pattern(
    r"\W*(?:(?:ok(?:ay)?|yes|please|then|now|just|let'?s|can you)\W+)*\w+ (?:it|that|this|them|those|these|both)\b"
    r"(?:\W*$|[,.!]| (?:and|then|now|too|please|in)\b)"
    r"|(?:はい\W*)?(?:実行|修正|確認|対応|実装|続け|進め|お願い)\w{0,8}\W*$"
    r"|(?:继续|改吧|修复|执行)\w{0,2}\W*$",
    re.IGNORECASE,
)
_PICKS = lazy_pattern(
    r"\W*(?:(?:ok(?:ay)?|yes|yeah|on|for|do|option|let'?s|please)\W+)*\d(?:(?:\W|and)+\d)*\b(?![.:)]|\S\d)", re.I
)
_GOES_ON = lazy_pattern(r"\b(?:continue|carry on|keep going)\W*$", re.IGNORECASE)
# Courtesies, and reports of progress.
_ASIDE = lazy_pattern(
    r"^(?:(?:yes|yep), )?(?:that.s an? )?(?:good|great|nice) \w+(?: \w+)?\W*$|full picture"
    r"|^all (?:\d+ )?(?:\w+ )?(?:tests|checks) pass|\bPR ?(?:created|作成|#\d)|プッシュ"
    r"|^(?:\w+ ){0,3}(?:is |are )?(?:committed|pushed)\b|https?://",
    re.IGNORECASE,
)
_LOOKING = lazy_pattern(r"\b(?:read|check|look|see|verify|run|inspect|search|find|examin|review|commit|push)", re.I)


class Quote(Model):
    speaker: str  # user, agent, subagent, or a speaker's name
    act: str  # what they did by it: "asked", "proposed", "agreed", "said" and so on
    text: str  # empty where all of it is superseded
    mark: str
    time: datetime
    replaced: str | None = None  # where superseded words are left out: a label that names their successor


class Grounds:
    """For one file, by the key that `name_of` gives it."""

    def __init__(self, name: str, scope: Scope) -> None:
        self._scope = scope
        self._name = name
        self._stem = set(terms(name.rpartition(".")[0] or name)[-1:]) - {"index", "main", "init", "test", "mod"}
        self._supersessions = Supersessions.within(scope)

    def request(self, exchanges: Sequence[Exchange]) -> list[Quote]:
        """For the last of the exchanges. A prompt that only points back comes after what it points at."""
        told: list[Quote] = []
        for place in reversed(range(len(exchanges))):
            exchange, prompt = exchanges[place], exchanges[place].prompt
            if prompt is None or (prompt.kind == "command" and not exchange.is_request):
                continue
            replies = [each.replies[-1] for each in exchanges[max(place - _LIST_REACH, 0) : place] if each.replies]
            reply = next(reversed(exchanges[place - 1].replies), None) if place else None
            if not told and (picked := self._picked(prompt, replies)):
                told = [picked, self.quoted(prompt, "said")]
                if reply and picked.mark == reply.mark:
                    continue
                return told
            is_empty = _only_points(prompt.content)
            picks = reply and len(prompt.content) < _SHORT_ANSWER and closing_question(reply.content)
            leans = is_empty or picks or exchange.accepts or _POINTS_BACK.match(prompt.content)
            # "Let's fix it. Write the test first." is request enough for what came of it later.
            stands = not leans or (told and len(set(terms(prompt.content)) - _POINTING) >= _LEAST_TERMS)
            if stands and prompt.kind not in ("answer", "rejection"):
                return [self.quoted(prompt, "had asked" if told else "asked"), *told]
            if not told and not (is_empty and is_nudge(prompt.content)):
                told = self._with_what_it_answers(exchange, prompt, reply)
        return told

    def plan(self, exchange: Exchange) -> list[Quote]:
        """The last that the agent said of the file in an exchange that changed nothing."""
        for turn in reversed(exchange.replies):
            said = sentences_in(self._standing(turn))
            fit = [at for at, each in enumerate(said) if self._weight(each, is_near=False, is_in_reach=False) >= _NAMED]
            if fit:
                return [self._quote(turn, "had said", _joined(said, _fitting(said, fit, 1)))]
        return []

    def _picked(self, prompt: Turn, replies: Sequence[Turn]) -> Quote | None:
        """For a prompt such as "do 1 and 3", those items of the last numbered list."""
        opening = prompt.content if _only_points(prompt.content) else (_PICKS.match(prompt.content) or [""])[0]
        numbers = re.findall(r"\b\d\b", opening) if prompt.kind == "message" else []
        for reply in reversed(replies if numbers else ()):
            if items := dict(re.findall(r"(?m)^[#* ]{0,6}(\d)[.)] +(.+)", self._standing(reply))):
                picked = (sentences_in(items.get(number, "")) for number in numbers)
                text = " […] ".join(_joined(said, [0]) for said in picked if said)
                return self._quote(reply, "proposed", clip(text, 2 * _QUOTE_TOKENS)) if text else None
        return None

    def _with_what_it_answers(self, exchange: Exchange, prompt: Turn, reply: Turn | None) -> list[Quote]:
        if prompt.kind == "answer":
            return [self.quoted(prompt, f'answered "{clip(one_line(prompt.about or ""), _QUESTION_TOKENS)}" with')]
        if prompt.kind == "rejection":
            is_this_file = name_of(prompt.about or "") == self._name
            return [self.quoted(prompt, f"refused {'an edit of it' if is_this_file else 'a step'}, saying")]
        own = self.quoted(prompt, "agreed" if exchange.accepts else "said" if reply else "asked")
        if (offer := exchange.accepts or reply) is None:
            return [own]
        offered = self._standing(offer)
        if _GOES_ON.search(prompt.content) and not (exchange.accepts or closing_question(offered)):
            return [own]  # "commit and continue" after a report of the last step
        text = proposal(offered, prompt.content, _QUOTE_TOKENS)
        quote = self._quote(offer, "proposed" if exchange.accepts else "said", text)
        return [quote, own] if quote.text or quote.replaced else [own]

    def quoted(self, turn: Turn, act: str) -> Quote:
        """The sentences that name the file come first, then the opening and the close, then any rule."""
        text = self._standing(turn)
        said = sentences_in(text)
        places = range(len(said))
        preferred = [
            *(place for place in places if self._is_named_in(said[place])),
            *places[:1],
            *(place for place in places[-1:] if said[place].asks or len(terms(said[place].words)) >= _LEAST_TERMS),
            *(place for place in places if said[place].is_rule or said[place].gives_reason),
            *places[:8],
        ]
        return self._quote(turn, act, _joined(said, _fitting(said, preferred)) or clip(one_line(text), _QUOTE_TOKENS))

    def reason(
        self, thread: Sequence[Turn], edits: Collection[Turn], edited: Sequence[tuple[Turn, str]]
    ) -> list[Quote]:
        """`thread` is what one agent did on one prompt. `edited` has each file that it changed there, with its turn."""
        replies = [turn for turn in thread if turn.role == "assistant" and turn.content.strip()]
        order = {turn.origin: place for place, turn in enumerate(thread)}
        at = sorted(order[turn.origin] for turn in edits)
        of_others = {order[turn.origin] for turn, path in edited if name_of(path) != self._name} - {*at}
        are_few = len({path for _, path in edited}) <= _FEW_FILES

        weighed: list[tuple[float, Turn, int]] = []
        sentences = {turn.origin: sentences_in(self._standing(turn)) for turn in replies}
        for turn, following in zip(replies, [*replies[1:], None], strict=False):
            here, until = order[turn.origin], order[following.origin] if following else len(thread)
            led_to = next((place for place in at if here <= place < until), None)
            leads_in = led_to is not None and of_others.isdisjoint(range(here, led_to))
            closes = following is None and here > at[-1]
            said, has_earlier = sentences[turn.origin], bool(weighed)
            for place, each in enumerate(said):
                if not leads_in and (each.introduces or (here > at[-1] and each.suggests)):
                    continue  # it introduces what is not shown, or offers what was not done
                is_near = (leads_in and place >= len(said) - 4) or (closes and are_few and _opens(said, place))
                if closes and has_earlier and not each.explains:
                    is_near = False  # the close may be about whatever was done last
                if weight := self._weight(each, is_near=is_near, is_in_reach=are_few and here <= at[-1]):
                    weighed.append((weight + 0.5 * leads_in, turn, place))

        best = sorted(weighed, key=lambda each: -each[0])
        words = [sentences[turn.origin][place] for _, turn, place in best]
        chosen = [best[place] for place in _fitting(words, range(len(best)), _REASON_SENTENCES)]
        chosen.sort(key=lambda each: (order[each[1].origin], each[2]))
        return [
            self._quote(turn, "said", _joined(sentences[turn.origin], [place for *_, place in own]))
            for turn, own in groupby(chosen, key=lambda each: each[1])
        ]

    def _weight(self, sentence: Sentence, *, is_near: bool, is_in_reach: bool) -> float:
        """0 for one that is not about this change."""
        names_it = self._is_named_in(sentence)
        is_only_a_look = sentence.announces and _LOOKING.search(sentence.words[:40]) and not sentence.gives_reason
        is_bare = len(terms(re.sub(r"\S*[./]\w\S*", "", sentence.words))) < 2
        is_aside = _ASIDE.search(sentence.words) and not (names_it or sentence.explains)
        if sentence.asks or is_only_a_look or is_bare or is_aside:
            return 0
        if not names_it and any("/" in each or "`" + each in sentence.words for each in files_named(sentence.words)):
            return 0
        hints = not self._stem.isdisjoint(terms(sentence.words))
        if not (names_it or is_near or (sentence.explains and (hints or is_in_reach) and not sentence.suggests)):
            return 0
        if not (names_it or hints) and len(terms(sentence.words)) < _LEAST_TERMS:
            return 0
        return _NAMED * names_it + 2 * is_near + hints + 1.5 * sentence.explains + sentence.gives_reason

    def _is_named_in(self, sentence: Sentence) -> bool:
        return self._name in sentence.words.lower() and (
            not self._name.isascii() or " " in self._name or self._name in map(name_of, files_named(sentence.words))
        )

    def _standing(self, turn: Turn) -> str:
        text = turn.content
        for each in self._supersessions.of_turn(turn):
            text = text.replace(each.quote, "") if each.quote else ""
        return text

    def _quote(self, turn: Turn, act: str, text: str) -> Quote:
        gone = self._supersessions.of_turn(turn)
        replaced = (whole_label(gone) or gone[-1].label).strip("[]") if gone else None
        speaker = "agent" if turn.kind == "delegation" else "host" if turn.kind == "notice" else author(turn)
        time = self._scope.local(turn.time)
        return Quote(speaker=speaker, act=act, text=text, mark=turn.mark, time=time, replaced=replaced)


def _only_points(prompt: str) -> bool:
    return len(prompt) < 80 and all(term in _POINTING or len(term) < 2 or term[0].isdigit() for term in terms(prompt))


def _opens(said: Sequence[Sentence], place: int) -> bool:
    """One of a reply's first two sentences, but no item of a list that the first introduces."""
    return place == 0 or (place == 1 and (said[1].words.endswith(".") or not said[0].introduces))


def without_stray_request(request: list[Quote], reason: Sequence[Quote], path: str) -> list[Quote]:
    """Before a dialog, or as one word, the last prompt may be about something else. Then it shares no word."""
    others = [each for each in request if each.act != "had asked"]
    in_dialog = any(each.act.startswith("answered") for each in others)
    words = set(terms(" ".join((path, *(each.text for each in (*others, *reason)))))) - _POINTING

    def is_stray(quote: Quote) -> bool:
        own = terms(quote.text)
        return bool(own) and (in_dialog or len(own) == 1) and words.isdisjoint(own)

    return [each for each in request if each in others or not is_stray(each)]


def _fitting(said: Sequence[Sentence], preferred: Sequence[int], most: int = 8) -> list[int]:
    """As many as fit into a quote, in their own order. The first is taken whatever its length."""
    chosen: list[int] = []
    room = _QUOTE_TOKENS
    for place in dict.fromkeys(preferred):
        tokens = count_tokens(said[place].words)
        is_new = all(said[place].words != said[each].words for each in chosen)
        if len(chosen) < most and is_new and (tokens <= room or not chosen):
            chosen.append(place)
            room -= tokens
    return sorted(chosen)


def _joined(said: Sequence[Sentence], places: Sequence[int]) -> str:
    """With the gaps marked. Only a sentence that is far too long is cut."""
    runs = groupby(enumerate(places), key=lambda pair: pair[1] - pair[0])
    return clip(" […] ".join(as_one([said[place] for _, place in run]) for _, run in runs), 2 * _QUOTE_TOKENS)
