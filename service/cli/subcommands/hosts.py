"""Living inside the agents: install, uninstall, the hooks, the MCP server and doctor."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from continuity.analysis.text.cleaning import clean
from continuity.cli.options import given_home, json_option
from continuity.cli.output import note, say, say_json
from continuity.events.errors import ContinuityError
from continuity.events.hosts import PLUGIN, WITH_HOOKS, title_of
from continuity.home import find_home
from continuity.sources.hosts.profile import profile_of

if TYPE_CHECKING:
    from continuity.hosts.install.entries import Place
    from continuity.hosts.install.installer import FileChange

_TITLES = [host.title for host in WITH_HOOKS.values()]
_HOST = click.Choice(list(WITH_HOOKS))
_host_option = click.option(
    "--host", "hosts", multiple=True, type=_HOST, help="Only this host. Default: each that is found."
)
_project_option = click.option(
    "--project",
    metavar="[DIR]",
    is_flag=False,
    flag_value=".",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="For one project's folder, the working directory if none is named. Default: for the user.",
)
_dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")


@click.command(help=f"Connect the agents on this machine. It knows {', '.join(_TITLES)}.")
@_host_option
@_project_option
@click.option(
    "--exclude", metavar="PROJECT", multiple=True, help="A folder or a project never to record or give context to."
)
@click.option(
    "--import/--no-import", "take_history", default=None, help="Import existing history without asking, or not."
)
@_dry_run_option
def install(
    hosts: tuple[str, ...], project: Path | None, exclude: tuple[str, ...], take_history: bool | None, dry_run: bool
) -> None:
    from continuity.hosts.install.entries import places
    from continuity.hosts.install.installer import Installer

    names = hosts or [name for name, host in WITH_HOOKS.items() if profile_of(host.name).is_present()]
    chosen = [place for place in places(project) if place.host.name in names]
    if not names:
        raise ContinuityError(f"found none of {', '.join(_TITLES)}; start one of them once, or name it with --host")
    for name in (name for name in names if all(place.host.name != name for place in chosen)):
        reason = f"{title_of(name)} takes its plugin for all projects, so install it without --project"
        if hosts or not chosen:
            raise ContinuityError(reason)
        note(reason)
    installer = Installer(Path(find_home(given_home())), dry_run=dry_run, list_tools=_list_tools)
    verb = "would write" if dry_run else "wrote"
    for entry in exclude:
        folder = Path(entry).expanduser()
        for change in installer.exclude(str(folder.resolve()) if folder.is_dir() else entry):
            say(f"Settings: {verb} {change.what} to {change.path}")
    changed, failed = _apply(installer.install, chosen, f"{verb} {{}} to {{}}", "already installed")
    if dry_run:
        sys.exit(failed)
    steps = _next_steps(changed)
    if changed or take_history:
        steps += _offer_history(project, take_history)
    if steps:
        say("\n".join(["", "Left to do:", *(f"- {step}" for step in steps)]))
    sys.exit(failed)


@click.command()
@_host_option
@_project_option
@_dry_run_option
def uninstall(hosts: tuple[str, ...], project: Path | None, dry_run: bool) -> None:
    """Take out what `install` put in. The recorded history stays."""
    from continuity.hosts.install.checks import enabled_plugin
    from continuity.hosts.install.entries import places
    from continuity.hosts.install.installer import Installer, InstallRecord

    home = Path(find_home(given_home()))
    chosen = [place for place in places(project) if place.host.name in hosts or not hosts]
    sentence = f"{'would remove' if dry_run else 'removed'} {{}} from {{}}"
    nothing = f"not installed for {project or 'the user'}"
    changed, failed = _apply(Installer(home, dry_run=dry_run).uninstall, chosen, sentence, nothing)
    if changed and not dry_run:
        say(f"The recorded history stays in {home}.")
    for folder in () if project else InstallRecord.read(home).project_folders():
        say(f"{folder} has an install of its own; `continuity uninstall --project` there removes it.")
    for place in chosen:
        if plugin := enabled_plugin(place.host):
            say(f"{place.host.title}: the plugin {plugin.key} goes on recording until you remove it there.")
    sys.exit(failed)


@click.command()
@click.argument("host", type=click.Choice([*WITH_HOOKS, PLUGIN]))
def hook(host: str) -> None:
    """Take in one of a host's events. The host runs it, with the event as JSON on stdin. It always exits 0."""
    from continuity.hosts.hooks.main import run_hook

    run_hook([f"--home={find_home(given_home())}", host])


@click.command()
@click.option(
    "--chats",
    is_flag=True,
    help="Also serve chats on a channel, such as OpenClaw's. Whoever can ask then reads them all.",
)
@click.option("--chat", metavar="KEY", help="Serve one chat, by its session key: its own history and no other.")
def mcp(chats: bool, chat: str | None) -> None:
    """Serve recall, restore and handoffs to an agent. It speaks the Model Context Protocol on stdin and stdout."""
    from continuity.mcp.server import serve

    if chat is not None and (chats or not chat.strip()):
        raise ContinuityError("--chat takes one chat's session key, and cannot go with --chats")
    serve(find_home(given_home()), chats=chats, chat=chat and clean(chat))


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the wiring, the store, the model and each source. Each fault comes with its remedy."""
    from continuity.hosts.doctor import diagnose

    diagnosis = diagnose(Path(find_home(given_home())))
    if as_json:
        say_json(diagnosis)
    else:
        width = max(len(check.name) for check in diagnosis.checks)
        for check in diagnosis.checks:
            remedy = f"; {check.remedy}" if check.remedy else ""
            say(f"{check.status:<7}  {check.name:<{width}}  {check.finding}{remedy}")
    sys.exit(0 if diagnosis.ok else 1)


def _list_tools() -> list[dict[str, object]]:
    from continuity.mcp.server import list_tools

    return list_tools()


def _apply(
    action: Callable[["Place"], list["FileChange"]], chosen: list["Place"], sentence: str, nothing: str
) -> tuple[list["Place"], int]:
    """The places that changed, and the exit status. One host's broken file does not hold up the other."""
    changed, status = [], 0
    for place in chosen:
        try:
            changes = action(place)
        except ContinuityError as error:
            note(f"continuity: {place.host.title}: {error}")
            status = 1
            continue
        for line in [sentence.format(*change) for change in changes] or [nothing]:
            say(f"{place.host.title}: {line}")
        if changes:
            changed.append(place)
    return changed, status


def _next_steps(changed: list["Place"]) -> list[str]:
    steps = [place.files.next_step for place in changed]
    if any(place.project for place in changed):
        steps.append("Keep these files out of version control: they hold paths of this machine.")
    variables = sorted(name for name in os.environ if name.startswith("CONTINUITY_") and name != "CONTINUITY_HOME")
    if changed and variables:
        steps.append(f"Move {', '.join(variables)} into the home's config.toml: a host may not pass variables on.")
    return steps


def _offer_history(project: Path | None, take_history: bool | None) -> list[str]:
    """What is left to do about the history from before the install."""
    from continuity.sources.discovery import host_locations

    count = sum(len(location.files()) for location in host_locations())
    if not count:
        return []
    found = f"{count:,} {'file' if count == 1 else 'files'} of earlier history on this machine"
    if take_history is None and sys.stdin.isatty():
        take_history = click.confirm(f"Import the {found}, from all projects?", default=project is None, err=True)
    if not take_history:
        return [f"`continuity import` takes in the {found}."]
    from continuity.cli.subcommands.imports import import_
    from continuity.hosts.hooks.start_worker import FOR_HISTORY, wake_worker

    click.get_current_context().invoke(import_, analyze=False)
    wake_worker(find_home(given_home()), FOR_HISTORY)  # the analysis takes longest, and nothing has to wait for it
    return []


COMMANDS = (install, uninstall, hook, mcp, doctor)
