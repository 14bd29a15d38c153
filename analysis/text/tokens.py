"""The unit of every budget: four ASCII characters, or one other character, make a token."""

from collections.abc import Iterable, Sequence

ELLIPSIS = "…"


def count_tokens(text: str) -> int:
    ascii_length = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return -(-ascii_length // 4) + len(text) - ascii_length


def clip(text: str, tokens: int) -> str:
    """Return the start of the text within so many tokens, ending in an ellipsis where it was cut."""
    if count_tokens(text) <= tokens:
        return text
    if tokens < 1:
        return ""
    quarters = 4 * (tokens - 1)
    end = 0
    for character in text:
        quarters -= 1 if character.isascii() else 4
        if quarters < 0:
            break
        end += 1
    last_space = text.rfind(" ", max(end - 20, 1), end + 1)
    return text[: last_space if last_space > 0 else end].rstrip() + ELLIPSIS


def choose(items: Sequence[str], preference: Iterable[int], tokens: int) -> list[int]:
    """Take items by index, in order of preference, until one does not fit. Return those indexes in rising order.

    Each item costs a token more than its text, for what separates it from the next.
    """
    chosen = []
    for index in preference:
        if (tokens := tokens - count_tokens(items[index]) - 1) < 0:
            break
        chosen.append(index)
    return sorted(chosen)
