"""The words that hint at what a sentence is for, and the words by which two sentences are compared."""

import re
from functools import cache

from continuity.analysis.text.english import SMALL_TALK, STOP_WORDS

_STEM = 6  # letters, which is all the stemming that works in every language

# Whole words in English, German, French, Spanish, Portuguese and Russian; then parts of words in Chinese, Japanese
# and Korean. A language that is missing here loses only these hints.
_CUES = {
    "reason": """because since cause caused causes causing reason why therefore due weil denn ursache deshalb parce
        puisque raison porque causa razón pois потому причина поэтому 因为 原因 所以 ため ので 理由 目的 때문 원인""",
    "failure": """fail fails failed failing failure error broken broke wrong bug still reverted revert blocked fehler
        fehlgeschlagen kaputt erreur échec échoue fallo falla erro falha falhou ошибка упал
        失败 错误 报错 失敗 エラー しまい 실패 오류""",
    "denial": """no not don't dont doesn't doesnt can't cant cannot won't didn't isn't wasn't aren't shouldn't never
        without nothing nicht kein keine nie ohne pas jamais sans nunca sin não sem не нет без
        不要 不用 不是 不能 别 没有 ない ません 不要 않 말고 없""",
    "lasting": """always never must don't dont prefer avoid only keep every instead rather immer nie
        niemals muss nur toujours jamais doit siempre nunca debe sempre deve всегда никогда должен
        总是 永远 不要 必须 以后 必ず 今後 常に しないで 항상 절대""",
    "wish": """want prefer like better best value important wish need möchte will lieber besser wichtig veux préfère
        mieux quiero prefiero mejor quero prefiro melhor хочу лучше важно 想 希望 最好 たい ほしい 大事 싶""",
    "next": """next remaining remains left todo pending ready yet then later follow-up nächste noch offen ensuite reste
        prochaine siguiente pendiente falta próximo далее осталось 下一步 剩下 还需 接下来 次に 残り 次の 다음 남은""",
    "done": """fixed done added committed pushed merged created updated implemented removed complete completed now pass
        passes passed passing fertig behoben erledigt terminé corrigé ajouté listo corregido hecho pronto corrigido
        готово исправлено 完成 已 修复 ました 完了 완료 했습니다""",
    "choice": """recommend decided decision chose option instead rather keep suggest propose better empfehle
        entschieden statt recommande décidé plutôt recomiendo decidido recomendo решили рекомендую вместо
        建议 决定 推荐 方針 採用 推奨 代わり 결정""",
    "intent": """let i'll i'm checking looking going werde vais voy vou проверю
        让我 我来 我先 します しましょう 겠습니다""",
    "self": "i my me we our i'd i'm i'll ich mein wir je mon nous yo mi eu meu я мне мы 我 私 저는",
    "you": "you your you're du dein tu vous usted você ты вы 你 あなた",
    "apology": """sorry apologies apologize apologise understood mistake misunderstood entschuldigung verstanden désolé
        compris perdón entendido desculpe извините понял 抱歉 明白 申し訳 すみません 失礼 承知 죄송 알겠""",
}

_UNSPACED = "\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af"
_CUE_WORDS = {cue: frozenset(words.split()) for cue, words in _CUES.items()}
_EMPTY = STOP_WORDS | SMALL_TALK
_PUNCTUATION = str.maketrans(
    {**dict.fromkeys('!"#$%&()*+,./:;<=>?@[\\]^`{|}~“”„«»¿¡—–…、。，！？：；（）「」', " "), "’": "'"}
)


def words_of(text: str) -> set[str]:
    return set(text.lower().translate(_PUNCTUATION).split())


def cues_in(text: str, words: set[str]) -> list[str]:
    unspaced = not text.isascii() and _unspaced_runs(text)
    return [
        cue
        for cue, known in _CUE_WORDS.items()
        if not known.isdisjoint(words) or (unspaced and any(part in text for part in _unspaced_cues(cue)))
    ]


def key_words(text: str, words: set[str]) -> frozenset[str]:
    """A rough and quick stand-in for search terms, since a session start weighs hundreds of sentences."""
    runs = [] if text.isascii() else _unspaced_runs(text)
    if runs:
        words = words_of(re.sub(f"[{_UNSPACED}]+", " ", text))
    pairs = (run[start : start + 2] for run in runs for start in range(len(run) - 1))
    stems = (word[:_STEM] if word.isalpha() else word for word in words - _EMPTY if len(word) > 2)
    return frozenset((*stems, *(pair for pair in pairs if not _is_grammar(pair))))


def _unspaced_runs(text: str) -> list[str]:
    return re.findall(f"[{_UNSPACED}]+", text)


def _is_grammar(pair: str) -> bool:
    """Hiragana spells endings and particles."""
    return "\u3041" <= pair[0] <= "\u309f" or "\u3041" <= pair[1] <= "\u309f"


@cache
def _unspaced_cues(cue: str) -> list[str]:
    return [word for word in _CUE_WORDS[cue] if _unspaced_runs(word)]
