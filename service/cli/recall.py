"""Finding turns, and marking what has been replaced."""

from collections.abc import Iterable, Mapping

import click

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip
from continuity.cli.options import ReadRequest, json_option, open_memory, read_options
from continuity.cli.output import say, say_json


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit", type=click.IntRange(1), help="At most so many turns. Default: 10, or as many as fill --budget."
)
@click.option("--budget", type=click.IntRange(1), metavar="TOKENS", help="At most so many tokens.")
@click.option("--explain", is_flag=True, help="Also show what each hit's score is made of.")
@read_options
def recall(reading: ReadRequest, query: tuple[str, ...], limit: int | None, budget: int | None, explain: bool) -> None:
    """Find past turns by their words, meaning, speaker and date."""
    limit = 10 if limit is None and budget is None else limit
    found = reading.memory.recall(" ".join(query), limit=limit, budget=budget, **reading.scope)
    reading.say(found)
    if explain and not reading.as_json:
        say_signals((hit.mark, hit.score, hit.signals) for hit in sorted(found.hits, key=lambda hit: hit.rank))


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


def say_signals(matches: Iterable[tuple[str, float, Mapping[str, float]]]) -> None:
    """Take each match's mark, score and signals."""
    for mark, score, signals in matches:
        say(f"\n{mark}  score {score:.2f}")
        say("\n".join(f"  {share:+.2f}  {name}" for name, share in signals.items()))


COMMANDS: tuple[click.Command, ...] = (recall, supersede)
