"""The unit of every budget: four ASCII characters, or one other character, make a token."""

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
