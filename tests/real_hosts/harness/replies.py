"""What the scripted model can answer, in no wire format yet."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Say:
    text: str
    input_tokens: int = 100


@dataclass(frozen=True)
class Call:
    name: str
    input: dict | str  # text is for a tool that takes no JSON
    namespace: str | None = None
    input_tokens: int = 100  # a number near the window's size makes the host compact
