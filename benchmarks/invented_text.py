"""Text for the benchmarks that need bulk and no meaning. As in a language, a few words are common and most are rare."""

import random
from itertools import accumulate, product

_SYLLABLES = [consonant + vowel for consonant in "bklmnrst" for vowel in "aio"]
_WORDS = ["".join(syllables) for syllables in product(_SYLLABLES, repeat=3)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def sentence(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(_WORDS, cum_weights=_ZIPF, k=words)).capitalize() + "."
