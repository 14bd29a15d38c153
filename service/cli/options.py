"""What commands share: opening the store, the options of a read, and the project that the user means."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from continuity.cli import completion
from continuity.cli.output import note, progress_bar, say, say_json

if TYPE_CHECKING:
    from continuity.api.continuity import Continuity
    from continuity.api.door_access import DoorAccess

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
project_option = click.option(
    "--project",
    metavar="NAME",
    shell_complete=completion.projects,
    help="A project's name or key. Default: the working directory's.",
)
as_of_option = click.option(
    "--as-of",
    metavar="MOMENT",
    shell_complete=completion.times,
    help="As of a log position, or a time such as 2026-03-05T14:00, 7d or yesterday.",
)


def period_options(command: Callable[..., None]) -> Callable[..., None]:
    option = functools.partial(click.option, metavar="TIME", shell_complete=completion.times)
    since = option("--since", help="From this time on: 2026-03-05T14:00, 36h, 7d, yesterday, monday, 'last week'.")
    until = option("--until", help="Up to this time. A day or a week that is named in words is included.")
    return since(until(command))


class ReadRequest(NamedTuple):
    access: "DoorAccess"
    project: str | None
    family: str | None
    as_of: str | None
    as_json: bool

    @property
    def memory(self) -> "Continuity":
        return self.access.memory

    @property
    def scope(self) -> dict[str, Any]:
        return {"project": self.project, "family": self.family, "as_of": self.as_of}

    def say(self, result: Any) -> None:
        """Print a result that has a `text`."""
        if self.as_json:
            say_json(result)
        else:
            say(result.text)


def given_home() -> str | None:
    """For a command that works on the whole home, and so cannot keep to an owner."""
    root = click.get_current_context().find_root()
    if root.params["owner"] is not None:
        raise click.UsageError("This command works on the whole store, so leave out --owner.")
    home: str | None = root.params["home"]
    return home


def open_memory(**settings: object) -> "Continuity":
    """The store, which is closed when the command ends."""
    from continuity.api.continuity import Continuity

    context = click.get_current_context()
    given = context.find_root().params
    memory = context.with_resource(Continuity(given["home"], **settings))
    return memory if given["owner"] is None else memory.for_owner(given["owner"])


def open_access(**settings: object) -> "DoorAccess":
    from continuity.api.door_access import DoorAccess

    return DoorAccess(open_memory(**settings))


def open_caught_up() -> "DoorAccess":
    """For a read, which may first have to wait for the tables."""
    access = open_access()
    with progress_bar("Catching up") as progress:
        access.catch_up(progress)
    return access


def searched_by_meaning(context: click.Context, _: click.Parameter, text: Any) -> Any:
    """For an argument that will be embedded."""
    if text and not context.resilient_parsing and (given := context.find_root().params)["owner"] is None:
        from continuity.api.model_head_start import start_loading_model

        start_loading_model(given["home"])
    return text


def read_options(command: Callable[..., None], default_project: str | None = None) -> Callable[..., None]:
    """Give a command the options that all reads share, settled into a `ReadRequest` as its first argument."""

    default = "all" if default_project else "the working directory's"

    @click.option(
        "--project",
        metavar="NAME",
        shell_complete=completion.projects,
        help=f"A project, or '*' for all. Default: {default}.",
    )
    @click.option(
        "--family",
        metavar="KEY",
        shell_complete=completion.ids,
        help="One line of work, by its key or a session id, or the start of one.",
    )
    @as_of_option
    @json_option
    @functools.wraps(command)
    def with_reading(project: str | None, family: str | None, as_of: str | None, as_json: bool, **rest: Any) -> None:
        access = open_caught_up()
        chosen = None if family and not project else project_to_read(access, project or default_project)
        if family:
            access.require_family(family := access.whole_id(family))
        command(ReadRequest(access, chosen, family, as_of, as_json), **rest)

    return with_reading


# A mark, a session id or a list of sessions means the same in any working directory.
mark_options = functools.partial(read_options, default_project="*")


def project_to_read(access: "DoorAccess", name: str | None) -> str | None:
    project = access.project_to_read(name)
    if project is None and name is None:
        labels = access.ask(lambda scope: [scope.names.label(key) for key in scope.names.projects])
        if len(labels) > 1:
            note(f"This folder is no known project, so all {len(labels)} are covered; --project picks one.")
        elif labels:
            note(f"This folder is no known project, so all are covered: there is only {labels[0]!r}.")
    return project
