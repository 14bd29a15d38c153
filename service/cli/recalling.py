"""Finding turns, and marking what has been replaced."""

from collections.abc import Iterable, Mapping

import click

from continuity.analysis.cleaning import one_line
from continuity.analysis.tokens import clip
from continuity.cli.options import Reading, json_option, open_memory, read_options
from continuity.cli.output import say, say_json, say_table


@click.command()
@click.argument("query")
@click.option("--limit", type=int, help="At most so many turns. Default: 10, or as many as fill --budget.")
@click.option("--budget", type=int, metavar="TOKENS", help="At most so many tokens.")
@click.option("--explain", is_flag=True, help="Also show what each hit's score is made of.")
@read_options
def recall(reading: Reading, query: str, limit: int | None, budget: int | None, explain: bool) -> None:
    """Find past turns by their words, meaning, speaker and date."""
    limit = 10 if limit is None and budget is None else limit
    found = reading.memory.recall(query, reading.project, reading.family, limit, budget, as_of=reading.as_of)
    if reading.as_json:
        say_json(found)
        return
    say(found.text)
    if explain:
        say_signals((hit.rank, hit.mark, hit.score, hit.signals) for hit in found.hits)


@click.command()
@click.argument("mark")
@click.option("--by", metavar="MARK", help="The turn, handoff or section that replaces it.")
@click.option("--decision", metavar="WORDS", help="Words from the one list item or sentence that is replaced.")
@json_option
def supersede(mark: str, by: str | None, decision: str | None, as_json: bool) -> None:
    """Mark a turn, a handoff, a section or one decision as replaced."""
    done = open_memory().supersede(mark, by=by, decision=decision)
    if as_json:
        say_json(done)
        return
    state = "was already marked" if done.duplicate else "is now marked"
    say(f"{done.mark} {state} as replaced{f' by {done.by}' if done.by else ''}: {clip(one_line(done.text), 25)}")


def say_signals(matches: Iterable[tuple[int, str, float, Mapping[str, float]]]) -> None:
    """Take each match's rank, mark, score and signals."""
    rows = [
        (rank, mark, f"{score:.2f}", ", ".join(f"{name} {share:+.2f}" for name, share in signals.items()))
        for rank, mark, score, signals in sorted(matches, key=lambda match: match[0])
    ]
    if rows:
        say("")
        say_table(("rank", "mark", "score", "signals"), rows)


COMMANDS: tuple[click.Command, ...] = (recall, supersede)
