"""What a bare `continuity` says at a terminal: what is recorded, and what to try."""

from pathlib import Path

import click

from continuity.cli.options import given_home, open_caught_up
from continuity.cli.output import say
from continuity.cli.screen import say_wrapped, styled
from continuity.home import find_home

_HELP = ("--help", "all commands")
_TO_BEGIN = (
    ("import", "take in the agents' history on this machine"),
    ("install", "record new sessions, and give them their context"),
    ("demo", "take a tour on an invented history"),
)
_TO_GO_ON = (
    ("sessions", "past work, what is open, and how to resume it"),
    ('recall "WORDS"', "find what was said or done"),
    ("restore", "what an agent is told when it starts here"),
    ("serve", "see the history in a browser"),
)


def welcome() -> None:
    home = Path(find_home(given_home()))
    is_in_use = _has_log(home) and _say_recorded()
    if not is_in_use:
        say("Nothing is recorded yet.")
    say(f"Home: {home}\n\nTry:")
    for words, purpose in (*(_TO_GO_ON if is_in_use else _TO_BEGIN), _HELP):
        click.echo(f"  {styled(f'continuity {words:<14}', bold=True)}  {purpose}")


def _has_log(home: Path) -> bool:
    """Opening a store would create one."""
    from continuity.settings import Settings

    return (home / "log.db").exists() or bool(Settings.load(home, {}).log_url)


def _say_recorded() -> bool:
    from continuity.queries.audit.session_history import heading
    from continuity.queries.wording import counted

    access = open_caught_up()
    projects = access.memory.status().projects
    turns, handoffs = sum(each.turns for each in projects), sum(each.handoffs for each in projects)
    if not turns and not handoffs:
        return False
    listed = access.session_list(None, None, since=None, until=None, limit=1, automated=False)
    sessions = len(listed.shown) + listed.older + listed.automated
    amounts = f"{counted(sessions, 'session')}, {counted(turns, 'turn')} and {counted(handoffs, 'handoff')}"
    say_wrapped(f"Recorded: {amounts}, in {counted(len(projects), 'project')}.")
    if listed.shown:
        say_wrapped(access.ask(lambda scope: heading(scope, listed.shown[0])), "Latest: ")
        say_wrapped(listed.shown[0].title, " " * 8, most=1)
    return True
