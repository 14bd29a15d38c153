"""`restore`, `recall`, `context` and `why`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

import click

from continuity.cli.options import ReadRequest, read_options, searched_by_meaning
from continuity.cli.output import say, say_json
from continuity.cli.screen import at_terminal


@click.command()
@click.argument("message", nargs=-1, callback=searched_by_meaning)
@click.option(
    "--budget", type=click.IntRange(1), help="At most so many tokens. Default: 3,000, or no limit with --full."
)
@click.option("--full", is_flag=True, help="Load every handoff.")
@click.option("--after", type=click.Choice(["compaction"]), help="Give the family's own working state.")
@click.option("--branch", metavar="NAME", help="Lead with this branch's work. Default: the working directory's.")
@click.option("--explain", is_flag=True, help="Also show what the score of each match for MESSAGE is made of.")
@read_options
def restore(
    reading: ReadRequest,
    message: tuple[str, ...],
    budget: int | None,
    full: bool,
    after: Literal["compaction"] | None,
    branch: str | None,
    explain: bool,
) -> None:
    """Print what an agent needs to go on.

    That is what matches MESSAGE, or else the latest work.
    """
    from continuity.commands.projects.git import branch_of

    if branch is None and reading.project and not message:
        branch = branch_of(Path.cwd())
    text = " ".join(message)
    restored = reading.memory.restore(text, budget=budget, full=full, after=after, branch=branch, **reading.scope)
    reading.say(restored)
    if explain and text and not reading.as_json:
        weighed = reading.access.explain(text, **reading.scope)
        _say_signals((mark, *weighed[mark]) for mark in weighed if mark in restored.marks)


@click.command()
@click.argument("query", nargs=-1, required=True, callback=searched_by_meaning)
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
    if at_terminal() and not reading.as_json:
        from continuity.cli.hits import say_hits

        short = reading.access.ask(
            lambda scope: {hit.session_id: scope.names.short_id(hit.session_id) for hit in found.hits}
        )
        say_hits(found, " ".join(query), short, whole=budget is not None)
    else:
        reading.say(found)
    if explain and not reading.as_json:
        _say_signals((hit.mark, hit.score, hit.signals) for hit in sorted(found.hits, key=lambda hit: hit.rank))


@click.command()
@click.argument("message", callback=searched_by_meaning)
@click.option("--session", "session_id", metavar="ID", help="Leave out what this session still has in its context.")
@click.option("--budget", type=int, metavar="TOKENS", help="The most that the text may take.")
@read_options
def context(reading: ReadRequest, message: str, session_id: str | None, budget: int | None) -> None:
    """Print the few earlier turns, if any, that bear on MESSAGE."""
    found = reading.memory.context(
        message, reading.project, reading.family, session_id=session_id, budget=budget, as_of=reading.as_of
    )
    if reading.as_json:
        say_json(found)
    elif found.text:
        say(found.text)


@click.command()
@click.argument("path", type=click.Path(readable=False))
@click.option("--budget", type=click.IntRange(1), metavar="TOKENS", help="At most so many tokens. Default: no limit.")
@read_options
def why(reading: ReadRequest, path: str, budget: int | None) -> None:
    """List a file's changes, with the request, reason and commit of each.

    PATH may be relative, absolute, or any end of a path that fits one file.
    """
    found = reading.memory.why(path, budget=budget, **reading.scope)
    if at_terminal() and not reading.as_json:
        from continuity.cli.changes import say_changes

        say_changes(found)
    else:
        reading.say(found)


def _say_signals(matches: Iterable[tuple[str, float, Mapping[str, float]]]) -> None:
    """Take each match's mark, score and signals."""
    for mark, score, signals in matches:
        say(f"\n{mark}  score {score:.2f}")
        say("\n".join(f"  {share:+.2f}  {name}" for name, share in signals.items()))


COMMANDS = (restore, recall, context, why)
