"""`continuity sql` in a pipe and on a terminal."""

import csv
import io
import json
import os
import signal
import subprocess
import sys

import pytest

from continuity import Continuity

ODD_VALUES = "select 1 as a, x'00ff' as a, null as b, 9e999 as c, -9e999 as d, -2.5 as e, 'Infinity' as f"
STEERING = "select 'a' || char(27) || '[2Jb' || char(13, 155) as \"c\x1b[1m\""


def command(home, *arguments):
    return [sys.executable, "-m", "continuity", "--home", str(home), "sql", *arguments]


def csv_rows(home, query):
    """With numbers as floats, and line ends as they were written."""
    printed = subprocess.run(command(home, "--csv", query), capture_output=True, check=True).stdout
    return list(csv.reader(io.StringIO(printed.decode(), newline=""), quoting=csv.QUOTE_NONNUMERIC))


def test_the_table_covers_every_project_and_says_when_it_shortens(cli, home, tmp_path):
    with Continuity(home) as memory:
        first = memory.record_turn("a", "user", "Two\nlines", project=str(tmp_path)).position
        memory.record_turn("b", "user", "x" * 500, project="elsewhere")
    query = "select content from turns order by position"
    now, then = cli("sql", query), cli("sql", query, "--as-of", first)
    assert now.stdout.splitlines()[2:] == ["Two lines", "x" * 119 + "…"] and "--csv" in now.stderr
    assert (then.stdout.splitlines()[2:], then.stderr) == (["Two lines"], "")


def test_json_keeps_every_value_and_both_columns_of_one_name(cli):
    assert json.loads(cli("sql", "--json", ODD_VALUES).stdout) == {
        "columns": ["a", "a", "b", "c", "d", "e", "f"],
        "rows": [[1, {"blob": "00ff"}, None, {"real": "Infinity"}, {"real": "-Infinity"}, -2.5, "Infinity"]],
    }


def test_csv_keeps_numbers_and_text_apart_and_holds_no_formula(home):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\n=1", "\u00a0=1", "\tx", "＝1"]
    plain = ["a=b", "007", "'quoted", ' say "hi", twice\nover\rand \x1b[1m', "菜单"]
    with Continuity(home) as memory:
        memory.record_turn("s", "user", "Texts.", tools=[{"name": "t", "input": formulas + plain}])
    rows = csv_rows(home, 'select value as "=header" from tool_calls, json_each(input)')
    assert [text for (text,) in rows] == [f"'{each}" for each in ("=header", *formulas)] + plain
    assert csv_rows(home, ODD_VALUES)[1] == [1, "x'00ff'", "", "inf", "'-inf", -2.5, "Infinity"]


@pytest.mark.parametrize("options", [(), ("--csv",), ("--json",)])
def test_a_terminal_gets_no_control_characters(home, options):
    reader, terminal = pytest.importorskip("pty").openpty()
    subprocess.run(command(home, *options, STEERING), stdout=terminal, check=True)
    printed = os.read(reader, 4096).decode().replace("\r\n", "")
    os.close(reader)
    os.close(terminal)
    assert "[2Jb" in printed and printed.isprintable()


def test_a_mistake_is_one_line(cli):
    done = cli("sql", "select * from sections", status=1)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1) and "no such table" in done.stderr
    assert "either" in cli("sql", "select 1", "--json", "--csv", status=2).stderr


def test_ctrl_c_stops_an_endless_query(home):
    announcing = """if True:
        import signal
        from continuity.__main__ import main
        from continuity.queries.audit import sql

        signal.signal(signal.SIGINT, signal.default_int_handler)
        sql.MAX_SECONDS, fetch = 3600, sql.SqlQuery._fetch
        sql.SqlQuery._fetch = lambda query: print("running", flush=True) or fetch(query)
        main()"""
    endless = "with recursive n(x) as (select 1 union all select x + 1 from n) select count(*) from n"
    arguments = [sys.executable, "-c", announcing, "--home", str(home), "sql", endless]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()


def test_sqlite_utils_is_loaded_by_no_other_read(home):
    script = "import sys, continuity; continuity.Continuity(sys.argv[1]).status(); print('sqlite_utils' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, str(home)], text=True) == "False\n"
