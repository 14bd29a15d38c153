"""Reads a reply's Markdown into steps from which the page builds elements, so that no HTML passes as a string."""

from collections.abc import Iterator
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

Step = tuple[Literal["open", "text", "close"], str, dict[str, str]]  # the second is a tag, or the text

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_LINKS = ("https://", "http://")


def markdown_steps(text: str) -> list[Step]:
    return [step for token in _PARSER.parse(text) for step in _steps(token)]


def _steps(token: Token) -> Iterator[Step]:
    if token.type == "inline":
        yield from (step for child in token.children or () for step in _steps(child))
    elif token.hidden:  # the paragraph in a tight list's item
        return
    elif token.nesting:
        yield _opening(token) if token.nesting > 0 else ("close", "", {})
    elif token.type == "image":  # it is never fetched
        yield "text", f"[image: {token.content or token.attrs['src']}]", {}
    elif token.tag:
        tag = "pre" if token.block and token.tag == "code" else token.tag
        yield from (("open", tag, {}), ("text", token.content, {}), ("close", "", {}))
    elif token.content:
        yield "text", token.content, {}


def _opening(token: Token) -> Step:
    if token.type == "heading_open":
        return "open", "h3", {}
    if token.type == "link_open":
        address = str(token.attrs["href"])
        is_web = address.lower().startswith(_LINKS)
        return ("open", "a", {"href": address, "title": address}) if is_web else ("open", "span", {"title": address})
    return "open", token.tag, {"start": str(token.attrs["start"])} if "start" in token.attrs else {}
