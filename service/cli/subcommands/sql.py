"""`sql`, and its result as a table or as CSV."""

import csv
import io
import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.patterns import lazy_pattern
from continuity.cli.options import as_of_option, json_option, open_caught_up
from continuity.cli.output import note, say, say_json, say_table

if TYPE_CHECKING:
    from continuity.queries.audit.sql import SqlResult, Value

_CELL_WIDTH = 120  # a table pads every row to its widest value
# A spreadsheet may skip white space and invisible characters before it looks for a formula.
_FORMULA = lazy_pattern(r"[\t\r]|[\s\x00-\x1f\u200b\ufeff]*[-=+@－＝＋＠]")


@click.command()
@click.argument("query")
@as_of_option
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
def sql(query: str, as_of: str | None, as_json: bool, as_csv: bool) -> None:
    """Run a read-only SQL QUERY over the whole store.

    QUERY is one SQLite SELECT. The views are turns, tool_calls, segments, handoffs and events. To see the columns of
    one:

        continuity sql "select * from turns limit 0"
    """
    if as_json and as_csv:
        raise click.UsageError("Give either --json or --csv.")
    result = open_caught_up().memory.sql(query, as_of)
    if as_json:
        say_json(result)
    elif as_csv:
        _say_csv(result)
    else:
        _say_table(result)


def _with_headers(result: "SqlResult") -> "list[Sequence[Value]]":
    return [result.columns, *result.rows]


def _say_table(result: "SqlResult") -> None:
    lines = [[one_line(_text(value)) for value in row] for row in _with_headers(result)]
    headers, *rows = ([_shortened(cell) for cell in line] for line in lines)
    say_table(headers, rows)
    if any(len(cell) > _CELL_WIDTH for line in lines for cell in line):
        note(f"Values are shortened to {_CELL_WIDTH} characters; --csv and --json give them whole.")


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _CELL_WIDTH else cell[: _CELL_WIDTH - 1] + "…"


def _say_csv(result: "SqlResult") -> None:
    """A file or a pipe gets the text exactly. A terminal gets its control characters spelled out."""
    text = io.StringIO()
    rows = (map(_for_spreadsheet, row) for row in _with_headers(result))
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    if sys.stdout.isatty():
        say(text.getvalue().removesuffix("\r\n"))
    else:
        click.echo(text.getvalue().encode(), nl=False)


def _for_spreadsheet(value: "Value") -> str | float:
    if isinstance(value, int | float) and math.isfinite(value):
        return value
    text = _text(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _text(value: "Value") -> str:
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return "" if value is None else str(value)


COMMANDS = (sql,)
