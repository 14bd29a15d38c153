"""The public surface is a promise. `surface.txt` may gain lines, and must never lose or change one."""

import inspect
import re
import typing
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import click
from pydantic import BaseModel

import continuity
from continuity.cli.main import cli
from continuity.events.types import PAYLOADS, Model
from continuity.settings import Settings

ROOT = Path(__file__).parents[1]
METHODS = {name: each for name, each in inspect.getmembers(continuity.Continuity, callable) if name[0] != "_"}


def subclasses(base):
    return [each for direct in base.__subclasses__() for each in (direct, *subclasses(direct))]


def models_in(annotation):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield annotation
        inner = [field.annotation for field in annotation.model_fields.values()]
    else:
        inner = typing.get_args(annotation)
    for each in inner:
        yield from models_in(each)


def python_surface():
    for package in ("queries", "sources", "hosts"):
        for module in walk_packages(import_module(f"continuity.{package}").__path__, f"continuity.{package}."):
            import_module(module.name)
    by_name = {each.__name__: each for each in (continuity.Continuity, *subclasses(Model))}
    yield from (f"continuity.{name}" for name in continuity.__all__)
    for name, method in METHODS.items():
        signature = inspect.signature(method)
        yield f"{name}()"
        for place, each in enumerate(list(signature.parameters.values())[1:], 1):
            default = "" if each.default is each.empty else f"={each.default!r}"
            yield f"{name}({'*' if each.kind is each.KEYWORD_ONLY else place}: {each.name}{default})"
        returned = signature.return_annotation
        for model in models_in(eval(returned, by_name) if isinstance(returned, str) else returned):
            yield from (f"{model.__name__}.{field}" for field in model.model_fields)


def commands(command=cli, name=""):
    """Each command and group, with the words that call it."""
    yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {word}".strip())


def command_surface():
    for name, command in commands():
        yield f"continuity {name}".strip()
        for each in command.params:
            for spelling in (
                [*each.opts, *each.secondary_opts] if isinstance(each, click.Option) else [each.name.upper()]
            ):
                yield " ".join(["continuity", *name.split(), spelling])


def surface():
    return sorted({*python_surface(), *command_surface(), *(f"setting {name}" for name in Settings.model_fields)})


def manual(*pages):
    return "\n".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)


def test_the_public_surface_is_the_pinned_one():
    assert surface() == (ROOT / "tests" / "surface.txt").read_text().splitlines()


def test_every_command_and_option_is_in_the_manual():
    lines = manual("cli.md").splitlines()
    rows = {found[1]: row for row in lines if (found := re.match(r"\| `([a-z-]+(?: [a-z]+)?)", row))}
    shared = {"--json", "--project", "--family", "--as-of"}
    for name, command in commands():
        if isinstance(command, click.Group):
            continue
        options = {each.opts[0] for each in command.params if isinstance(each, click.Option)} - shared
        assert [option for option in options if option not in rows[name]] == [], name


def test_every_method_setting_and_event_is_in_the_manual():
    for page, names in (("python.md", METHODS), ("settings.md", Settings.model_fields), ("events.md", PAYLOADS)):
        assert [name for name in names if f"`{name}" not in manual(page)] == []
