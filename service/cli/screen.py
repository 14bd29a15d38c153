"""Lays text out for a person: wrapped to the terminal's width, and styled where that is wanted.

Text is made printable before any style is added, so the only escape codes in the output are these.
"""

import os
import shutil
import sys
import textwrap
from collections.abc import Callable
from typing import Any
from unicodedata import east_asian_width

import click

from continuity.analysis.text.cleaning import clean, printable

_NARROWEST, _WIDEST = 40, 110
_SECOND_COLUMN = "\0"  # stands beside a wide character while a line is measured; `clean` leaves no other


def at_terminal() -> bool:
    return sys.stdout.isatty()


def width() -> int:
    return max(min(shutil.get_terminal_size().columns, _WIDEST), _NARROWEST)


def styled(text: str, **style: Any) -> str:
    """The arguments are those of `click.style`."""
    wanted = at_terminal() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    text = printable(clean(text))
    return click.style(text, **style) if wanted and style and text else text


def say_wrapped(
    text: str, lead: str = "", style: Callable[[str], str] = styled, *, most: int | None = None, repeat: bool = False
) -> None:
    """Print a paragraph in at most so many lines. `lead` stands before the first, or with `repeat` before each."""
    safe = printable(clean(text))
    if not safe.isascii():
        safe = "".join(each + _SECOND_COLUMN * (east_asian_width(each) in "WF") for each in safe)
    # One column is spare, for a wide character that is parted from its stand-in.
    lines = textwrap.wrap(safe, width() - len(lead) - 1, max_lines=most, placeholder="…", break_on_hyphens=False)
    for number, line in enumerate(lines):
        margin = " " * len(lead) if number and not repeat else styled(lead, dim=True) if lead.strip() else lead
        click.echo(margin + style(line.replace(_SECOND_COLUMN, "")))
