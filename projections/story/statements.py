"""Breaks a conversation into what a handoff may quote: sentences, lines of the ledger, and changed files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from continuity.analysis.speech.cues import cues_in, key_words, words_of
from continuity.analysis.speech.sentences import Sentence, sentences_of
from continuity.analysis.speech_acts import is_announcement, is_courtesy, proposal
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.projections.derived.ledger import Entry, Ledger
from continuity.projections.story.episodes import Episode
from continuity.projections.story.exchanges import Exchange
from continuity.projections.tables.turns import Turn

Kind = Literal["prompt", "reply", "entry", "file"]

_WHOLE_PROMPT_TOKENS = 60
_LONGEST_TOKENS = 90
_PROPOSAL_TOKENS = 45
_FIRST_WORDS_TOKENS = 12
_INTRODUCTION_TOKENS = 14  # a longer one is a statement of its own, which its list can do without
# The further back, the less is weighed: every reply, then each exchange's last, then only the person's words.
_REPLIES, _CLOSING_REPLIES, _PROMPTS = 60, 30, 100
_SENTENCES_NEAR, _SENTENCES_FAR, _NEAR = 80, 16, 3
_ANNOUNCING_REPLIES = 2  # "let me…" is news only at the very end
_FILES = 30
_TELLING_WORDS = 2
_OLD_REQUEST_WORDS = 3


@dataclass(eq=False)
class Statement:
    kind: Kind
    turn: Turn
    exchange: int  # its index
    text: str
    place: int = 0  # among the sentences of its turn
    siblings: int = 1  # how many those are
    sentence: Sentence | None = None
    under: "Statement | None" = None  # what must be quoted with it
    outcome: "Statement | None" = None  # how an earlier request ended, without which it would seem to be open
    request: "Statement | None" = None  # the first words of its finished episode, which say what it was about
    entry: Entry | None = None
    proposal: str = ""  # what an assent says yes to
    is_replaced: bool = False
    worth: float = 0.0
    words: frozenset[str] = field(init=False)
    cues: list[str] = field(init=False)
    tokens: int = field(init=False)

    def __post_init__(self) -> None:
        said = f"{self.proposal} {self.text}"
        words = words_of(said)
        self.words, self.cues, self.tokens = key_words(said, words), cues_in(said, words), count_tokens(said)

    @property
    def is_spoken(self) -> bool:
        return self.kind in ("prompt", "reply")

    @property
    def is_decision(self) -> bool:
        return self.turn.kind == "answer" or bool(self.proposal)

    def with_its_context(self) -> Iterator["Statement"]:
        yield self
        for other in filter(None, (self.under, self.outcome)):
            yield from other.with_its_context()


def statements_of(episodes: Sequence[Episode], ledger: Ledger) -> list[Statement]:
    """In order of time within each kind. Of what was said twice, the later stands."""
    exchanges = [exchange for episode in episodes for exchange in episode.exchanges]
    finished = {exchange: episode for episode in episodes[:-1] for exchange in episode.exchanges}
    replies = [reply for exchange in exchanges for reply in exchange.replies]
    recent, last = set(replies[-_REPLIES:]), replies[-_ANNOUNCING_REPLIES:]
    said: list[Statement] = []
    requests: dict[Episode, Statement] = {}
    for index, exchange in enumerate(exchanges):
        age = len(exchanges) - 1 - index
        most = _SENTENCES_NEAR if age < _NEAR else _SENTENCES_FAR
        asked = _of_prompt(exchange, index, most) if age < _PROMPTS else []
        answered: list[Statement] = []
        for reply in exchange.replies:
            if reply in recent or (reply is exchange.replies[-1] and age < _CLOSING_REPLIES):
                is_open = reply is replies[-1] and not age
                answered += _of_reply(reply, index, most, is_last=reply in last, is_open=is_open)
        if episode := finished.get(exchange):
            answered = [each for each in answered if each.turn is exchange.replies[-1]]
            asked = list(_still_worth_quoting(asked, answered, exchange, episode))
            if exchange.prompt and exchange.prompt is episode.opening:
                requests[episode] = _first_words(exchange.prompt, index)
            for each in answered:
                each.request = requests.get(episode)
        said += asked + answered
    latest = {(each.kind, each.proposal, each.text): each for each in said}
    exchange_of = {turn.origin: index for index, exchange in enumerate(exchanges) for turn in exchange.turns}
    place = len(exchanges) - 1
    return [
        *(each for each in said if latest[each.kind, each.proposal, each.text] is each),
        *(
            Statement("entry", entry.turn, exchange_of.get(entry.turn.origin, place), entry.line.words, entry=entry)
            for entry in ledger.standing
        ),
        *(
            Statement("file", turn, exchange_of.get(turn.origin, place), one_line(path))
            for path, turn in list(ledger.files.items())[-_FILES:]
        ),
    ]


def _first_words(prompt: Turn, index: int) -> Statement:
    return Statement("prompt", prompt, index, clip(one_line(prompt.content[:400]), _FIRST_WORDS_TOKENS), place=-1)


def _still_worth_quoting(
    asked: list[Statement], answered: list[Statement], exchange: Exchange, episode: Episode
) -> Iterator[Statement]:
    """Of an earlier task's prompt. A one-off correction goes with its task, and a request needs its outcome."""
    outcome = next(
        (each for each in answered if each.turn is answered[-1].turn and len(each.words) >= _TELLING_WORDS), None
    )
    for statement in asked:
        if "lasting" in statement.cues or statement.turn.kind in ("answer", "rejection") or exchange.accepts:
            yield statement
        elif exchange.corrects:
            if not episode.is_closed:
                yield statement
        elif len(statement.words) >= _OLD_REQUEST_WORDS or statement.turn is episode.opening:
            statement.outcome = outcome
            yield statement


def _of_prompt(exchange: Exchange, index: int, most: int) -> list[Statement]:
    prompt = exchange.prompt
    if prompt is None or not (exchange.is_request or exchange.accepts or exchange.corrects):
        return []
    text = prompt.content
    if exchange.accepts:
        proposed = proposal(exchange.accepts.content, text, _PROPOSAL_TOKENS)
        return [Statement("prompt", prompt, index, one_line(text), proposal=proposed)] if proposed else []
    if count_tokens(text) > _WHOLE_PROMPT_TOKENS and (sentences := sentences_of(text, pleasantries=True)):
        return list(_of_sentences("prompt", prompt, index, sentences, most))
    return [Statement("prompt", prompt, index, clip(one_line(text[:2000]), _LONGEST_TOKENS))]


def _of_reply(reply: Turn, index: int, most: int, *, is_last: bool, is_open: bool) -> Iterator[Statement]:
    sentences = sentences_of(reply.content)
    introductions = {each.under for each in sentences}
    for statement in _of_sentences("reply", reply, index, sentences, most):
        sentence = sentences[statement.place]
        if statement.place in introductions and statement.tokens <= _INTRODUCTION_TOKENS:
            continue
        leads_nowhere = sentence.announces and statement.place not in introductions
        says_little = len(statement.words) < _TELLING_WORDS and not statement.under
        is_empty = (is_announcement(sentence.text) or leads_nowhere or says_little) and not is_last
        if not (is_empty or is_courtesy(sentence.text) or (sentence.asks and not is_open)):
            yield statement


def _of_sentences(kind: Kind, turn: Turn, index: int, sentences: list[Sentence], most: int) -> Iterator[Statement]:
    """Of a long message its start and its end, where the point and the outcome stand."""
    made: dict[int, Statement] = {}

    def statement_at(place: int) -> Statement:
        if place not in made:
            sentence = sentences[place]
            text = clip(sentence.text, _LONGEST_TOKENS)
            made[place] = Statement(kind, turn, index, text, place, len(sentences), sentence)
            if sentence.under is not None and count_tokens(sentences[sentence.under].text) <= _INTRODUCTION_TOKENS:
                made[place].under = statement_at(sentence.under)
        return made[place]

    for place in range(len(sentences)):
        if place < most * 2 // 3 or place >= len(sentences) - most // 3:
            yield statement_at(place)
