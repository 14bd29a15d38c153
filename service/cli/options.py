"""What commands share: opening the store, the options of a read, and the project that the user means."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from continuity.cli.output import note, progress_bar, say, say_json
from continuity.events.errors import ContinuityError

if TYPE_CHECKING:
    from continuity.api.continuity import Continuity
    from continuity.commands.projects.project import Project

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
project_option = click.option(
    "--project", metavar="NAME", help="A project's name or key. Default: the working directory's."
)

ALL_PROJECTS = "*"


class ReadRequest(NamedTuple):
    memory: "Continuity"
    project: str | None
    family: str | None
    as_of: int | str | None
    as_json: bool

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
    home: str | None = click.get_current_context().find_root().params["home"]
    return home


def open_memory(**settings: object) -> "Continuity":
    """The store, which is closed when the command ends."""
    from continuity.api.continuity import Continuity

    return click.get_current_context().with_resource(Continuity(given_home(), **settings))


def read_options(command: Callable[..., None], default_project: str | None = None) -> Callable[..., None]:
    """Give a command the options that all reads share, settled into a `Reading` as its first argument."""

    @click.option("--project", metavar="NAME", help="A project, or '*' for all. Default: the working directory's.")
    @click.option("--family", metavar="KEY", help="One line of work.")
    @click.option("--as-of", metavar="MOMENT", help="Answer as of a log position or an ISO 8601 time.")
    @json_option
    @functools.wraps(command)
    def with_reading(project: str | None, family: str | None, as_of: str | None, as_json: bool, **rest: Any) -> None:
        memory = open_memory()
        with progress_bar("Catching up") as progress:
            memory._store.views.read(lambda view: None, progress)
        chosen = None if family and not project else project_to_read(memory, project or default_project)
        command(ReadRequest(memory, chosen, family and known_family(memory, family), moment(as_of), as_json), **rest)

    return with_reading


# A mark or a session id names one thing, whatever the working directory.
mark_options = functools.partial(read_options, default_project=ALL_PROJECTS)


def moment(text: str | None) -> int | str | None:
    """Digits are a position, unless there are enough of them to be epoch milliseconds."""
    return int(text) if text and text.isdecimal() and len(text) < 12 else text


def project_to_read(memory: "Continuity", name: str | None) -> str | None:
    from continuity.api.directories import is_unheard_of

    if name == ALL_PROJECTS:
        return None
    if name is not None:
        if key := _known_project(memory, name):
            return key
        raise ContinuityError(f"there is no project {name!r}; `continuity status --project '*'` lists them")
    here = _project_here(memory)
    if not is_unheard_of(memory._store, here, str(Path.cwd())):
        return _current_key(memory, here.key)
    labels = list(_project_labels(memory).values())
    if len(labels) > 1:
        note(f"This folder is no known project, so all {len(labels)} are covered; --project picks one.")
    elif labels:
        note(f"This folder is no known project, so all are covered: there is only {labels[0]!r}.")
    return None


def project_to_write(memory: "Continuity", name: str | None) -> "Project":
    from continuity.commands.projects.project import Project

    if name is None:
        return _project_here(memory)
    return Project.of(key=_known_project(memory, name) or name, told_by="name")


def known_family(memory: "Continuity", key: str) -> str:
    """The family of that key, or of that runtime session id."""
    from continuity.queries.segments import find_family

    if family := memory._store.ask(lambda scope: find_family(scope, key)):
        return family
    raise ContinuityError(f"there is no family {key!r}; `continuity segments` lists them")


def _project_here(memory: "Continuity") -> "Project":
    from continuity.api.directories import project_at

    return project_at(memory._store, str(Path.cwd()))


def _project_labels(memory: "Continuity") -> dict[str, str]:
    return memory._store.ask(lambda scope: {key: scope.names.label(key) for key in scope.names.projects})


def _current_key(memory: "Continuity", name: str) -> str:
    return memory._store.ask(lambda scope: scope.names.project_named(name))


def _known_project(memory: "Continuity", name: str) -> str | None:
    labels = _project_labels(memory)
    if (key := _current_key(memory, name)) in labels:
        return key
    namesakes = [key for key, label in labels.items() if label.casefold() == name.casefold()]
    if len(namesakes) > 1:
        raise ContinuityError(f"{name!r} names several projects; give one of {', '.join(namesakes)}")
    return namesakes[0] if namesakes else None
