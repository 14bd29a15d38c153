"""What can be seen of a statement in any language: where and when it stands, its form, and what later turns take up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import log, log1p

from continuity.analysis.speech.cues import cues_in, words_of
from continuity.analysis.speech_acts import concedes, symbol_share
from continuity.projections.derived.ledger import Ledger
from continuity.projections.story.episodes import Episode
from continuity.projections.story.exchanges import Exchange
from continuity.projections.story.statements import Statement

Signals = dict[str, float]

_TAIL_TOKENS = 400
_ACKNOWLEDGEMENT = 60  # characters at the start of a reply
# What keeps an old statement alive differs from what makes a recent one useful, so these get weights of their own.
_RECENT_EXCHANGES = 4
_TELL_OF_THE_OLD = (
    *("cue", "always", "corrects", "is conceded", "asks", "opens an episode", "exchanges since", "taken up later"),
    *("link", "first", "symbols", "in the last words", "edits made"),
)


def signals_of(statements: Sequence[Statement], episodes: Sequence[Episode], ledger: Ledger) -> Iterator[Signals]:
    exchanges = [exchange for episode in episodes for exchange in episode.exchanges]
    edited = Counter(turn.origin for turn, _ in ledger.edits)
    edits_of = Counter(path for _, path in ledger.edits)
    of_exchanges = list(_of_exchanges(episodes, edited))
    turns = [turn for exchange in exchanges for turn in exchange.turns]
    turns_since = {turn.origin: log1p(count) for count, turn in enumerate(reversed(turns))}
    replies = [reply for exchange in exchanges for reply in exchange.replies]
    replies_since = {reply.origin: count for count, reply in enumerate(reversed(replies))}
    commits = [entry.turn.origin for entry in ledger.entries if entry.commit]
    echoes = _Echoes([each for each in statements if each.kind in ("prompt", "reply")], len(exchanges))
    kinds_seen = Counter(each.entry.kind if each.entry else each.kind for each in statements)

    for statement in statements:
        exchange, turn = exchanges[statement.exchange], statement.turn
        signals = {
            "always": 1.0,
            "length": log(statement.tokens) - 2.5,
            "turns since": turns_since.get(turn.origin, 0.0) - 2.5,
            "commits since": log1p(sum(commit > turn.origin for commit in commits)),
            **of_exchanges[statement.exchange],
            **echoes.of(statement),
        }
        if statement.kind in ("prompt", "reply"):
            signals |= _of_form(statement) | {f"cue: {cue}": 1.0 for cue in statement.cues}
        if statement.kind == "prompt":
            signals |= _of_prompt(exchange)
        elif statement.kind == "reply":
            since = replies_since[turn.origin]
            signals |= {
                "closes an exchange": turn is exchange.replies[-1],
                "last reply": since == 0,
                "replies since": log1p(since) - 2,
                "calls a tool": bool(turn.tools_json),
            }
        else:
            kind = statement.entry.kind if statement.entry else "file"
            kinds_seen[kind] -= 1
            signals |= {f"is a {kind}": 1.0, "others since": log1p(kinds_seen[kind])}
            if statement.entry:
                signals["failed"] = bool(statement.entry.failed)
            else:
                signals["edits"] = log1p(edits_of[statement.text])
        if len(exchanges) - statement.exchange > _RECENT_EXCHANGES:
            signals |= {f"old, {name}": value for name, value in signals.items() if name.startswith(_TELL_OF_THE_OLD)}
        yield signals


def _of_exchanges(episodes: Sequence[Episode], edited: Counter[int]) -> Iterator[Signals]:
    exchanges = [(exchange, episode) for episode in episodes for exchange in episode.exchanges]
    spoken = (sum(len(reply.content) for reply in exchange.replies) for exchange, _ in reversed(exchanges))
    characters_since = [0, *accumulate(spoken)]
    episodes_since = {episode: count for count, episode in enumerate(reversed(episodes))}
    for index, (exchange, episode) in enumerate(exchanges):
        since = len(exchanges) - 1 - index
        following = exchanges[index + 1][0] if since else None
        yield {
            "exchanges since": log1p(since) - 1.5,
            "text since": log1p(characters_since[since] / 1000) - 1.5,
            "last exchange": not since,
            "episodes since": log1p(episodes_since[episode]) - 1,
            "in the task": episode is episodes[-1],
            "opens an episode": exchange.prompt is episode.opening,
            "ends an episode": exchange is episode.exchanges[-1],
            "work": log1p(len(exchange.turns)) - 1.5,
            "edits made": any(edited[turn.origin] for turn in exchange.turns),
            "then accepted": bool(following and following.accepts),
            "then corrected": bool(following and following.corrects),
        }


def _of_prompt(exchange: Exchange) -> Signals:
    kind = exchange.prompt.kind if exchange.prompt else ""
    opening = exchange.replies[0].content[:_ACKNOWLEDGEMENT] if exchange.replies else ""
    return {
        "corrects": exchange.corrects,
        "assents": bool(exchange.accepts),
        "answers": kind == "answer",
        "is conceded": "apology" in cues_in(opening, words_of(opening)) or concedes(opening),
    }


def _of_form(statement: Statement) -> Signals:
    text, sentence = statement.text, statement.sentence
    signals: Signals = {
        "first": statement.place == 0,
        "last": statement.place == statement.siblings - 1,
        "place": log1p(statement.place) - 1,
        "siblings": log(statement.siblings) - 1.5,
        "symbols": min(5 * symbol_share(text), 1.5),
        "code": "`" in text,
        "link": "://" in text,
        "asks": text.endswith(("?", "？")) and ". " not in text,
        "exclaims": "!" in text or "！" in text,
        "announces": text.endswith((":", "：")),
        "few words": len(statement.words) < 3,
    }
    if sentence:
        signals[f"form: {sentence.form}"] = 1.0
        signals["introduced"] = sentence.under is not None
    return signals


class _Echoes:
    """How far a statement's rarer words come up elsewhere, which shows whether its subject is still alive."""

    def __init__(self, spoken: Sequence[Statement], exchanges: int) -> None:
        self._exchanges_with: dict[str, set[int]] = {}
        self._prompts_with: dict[str, set[int]] = {}
        for statement in spoken:
            for word in statement.words:
                self._exchanges_with.setdefault(word, set()).add(statement.exchange)
                if statement.kind == "prompt":
                    self._prompts_with.setdefault(word, set()).add(statement.exchange)
        self._rarity = {word: log((exchanges + 2) / len(found)) for word, found in self._exchanges_with.items()}
        self._last = {word: max(found) for word, found in self._exchanges_with.items()}
        self._tail: dict[str, set[int]] = {}
        tokens = 0
        for statement in reversed(spoken):
            if (tokens := tokens + statement.tokens) > _TAIL_TOKENS:
                break
            for word in statement.words:
                self._tail.setdefault(word, set()).add(statement.turn.origin)

    def of(self, statement: Statement) -> Signals:
        total = tail = later = prompted = new = 0.0
        own, exchange = {statement.turn.origin}, statement.exchange
        for word in sorted(statement.words):  # so that the sums round alike in every process
            total += (rarity := self._rarity.get(word, 1.0))
            tail += rarity * (word in self._tail and self._tail[word] != own)
            later += rarity * (self._last.get(word, 0) > exchange)
            prompted += rarity * (word in self._prompts_with and exchange in self._prompts_with[word])
            new += rarity * (word in self._last and min(self._exchanges_with[word]) == exchange)
        total += 1
        return {
            "substance": log(total) - 2,
            "in the last words": 2 * tail / total,
            "taken up later": 2 * later / total,
            "answers its prompt": 2 * prompted / total * (statement.kind != "prompt"),
            "new": 2 * new / total,
        }
