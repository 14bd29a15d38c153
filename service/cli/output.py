"""Results go to stdout; progress and notes go to stderr. Stored text cannot steer the terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from continuity.analysis.text.cleaning import clean, one_line, printable, printable_json

if TYPE_CHECKING:
    from datetime import datetime, tzinfo

    from pydantic import BaseModel


def say(text: str) -> None:
    click.echo(printable(clean(text)))


def note(text: str) -> None:
    click.echo(printable(clean(text)), err=True)


def say_json(result: "BaseModel | Sequence[BaseModel]") -> None:
    from continuity.result_json import result_json

    click.echo(printable_json(result_json(result, indent=2).decode()))


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from tabulate import tabulate

    cells = [["" if cell is None else printable(one_line(str(cell))) for cell in row] for row in rows]
    say(tabulate(cells, headers, disable_numparse=True))


def local_minute(time: "datetime | None", zone: "tzinfo") -> str:
    return f"{time.astimezone(zone):%Y-%m-%d %H:%M}" if time else ""


@contextmanager
def progress_bar(label: str, unit: str = "") -> Iterator[Callable[[int, int], None]]:
    """Yield a callback that takes how many are done and of how many. The bar shows on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from tqdm import tqdm

    with tqdm(desc=label, unit=unit, unit_scale=True, leave=False, delay=0.2) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
