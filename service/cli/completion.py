"""`completion`, and what a shell is offered for the options that take a path, a name or a time."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem, shell_complete

from continuity.analysis.text.patterns import lazy_pattern
from continuity.events.errors import ContinuityError
from continuity.home import find_home

if TYPE_CHECKING:
    from continuity.queries.scope import Scope

_PLAIN = lazy_pattern(r"\w[\w.:/+@-]*")  # bash puts what it is offered on the command line unquoted
_TIMES = ("today", "yesterday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete in SHELL.

    \b
    In ~/.bashrc:    eval "$(continuity completion bash)"
    In ~/.zshrc:     eval "$(continuity completion zsh)"
    In config.fish:  continuity completion fish | source
    """
    shell_complete(context.find_root().command, {}, "continuity", "_CONTINUITY_COMPLETE", f"{shell}_source")


def paths(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def times(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [word for word in _TIMES if word.startswith(typed)]


def projects(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    def names(scope: "Scope") -> Iterable[str]:
        labels = [scope.names.label(key) for key in scope.names.projects]
        return [
            label if labels.count(label) == 1 else key for label, key in zip(labels, scope.names.projects, strict=True)
        ]

    return _stored(context, typed, names)


def ids(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return _stored(context, typed, lambda scope: scope.names.ids_beginning(typed))


def _stored(context: click.Context, typed: str, names: Callable[["Scope"], Iterable[str]]) -> list[str]:
    """A key press creates no store, and prints no fault."""
    home = Path(find_home(context.find_root().params.get("home")))
    if not (home / "views.db").exists():
        return []
    from continuity.api.continuity import Continuity
    from continuity.api.door_access import DoorAccess

    try:
        with Continuity(home) as memory:
            found = DoorAccess(memory).ask(names)
    except (ContinuityError, OSError):
        return []
    return sorted(name for name in found if name.startswith(typed) and _PLAIN.fullmatch(name))
