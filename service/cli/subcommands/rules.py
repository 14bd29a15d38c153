"""`remember` and `rules`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from continuity.cli.options import json_option, open_access, open_caught_up, project_option
from continuity.cli.output import note, say, say_json, say_table

if TYPE_CHECKING:
    from continuity.api.door_access import DoorAccess


@click.command()
@click.argument("text")
@project_option
@click.option("--everywhere", is_flag=True, help="Pin it to all projects.")
@json_option
def remember(text: str, project: str | None, everywhere: bool, as_json: bool) -> None:
    """Pin a standing rule, which every session and subagent is then given. `supersede` retires it."""
    if everywhere and project is not None:
        raise click.UsageError("Give only one of --project and --everywhere.")
    access = open_access()
    access.refuse_excluded(Path.cwd())
    pinned = access.remember(text, None if everywhere else access.project_to_write(project))
    if as_json:
        say_json(pinned)
    else:
        outcome = "Already pinned" if pinned.duplicate else "Pinned"
        say(f"{outcome} for {pinned.project or 'all projects'}: {pinned.text} [{pinned.mark}]")
    if pinned.project and (left_out := _left_out_of_a_start(access, pinned.project)):
        note(f"A new session has no room for {', '.join(left_out)}; shorten or `supersede` some rules.")


def _left_out_of_a_start(access: "DoorAccess", project: str) -> list[str]:
    from continuity.queries.restore.standing_rules import START_BUDGET, rules_parts, told_alone

    _, shown = access.ask(lambda scope: told_alone(rules_parts(scope, START_BUDGET)), project=project)
    return [rule.mark for rule in access.memory.rules(project) if rule.pinned and rule.mark not in shown]


@click.command()
@click.option("--project", metavar="NAME", help="A project, or '*' for all. Default: the working directory's.")
@click.option("--as-of", metavar="MOMENT", help="Answer as of a log position or an ISO 8601 time.")
@json_option
def rules(project: str | None, as_of: str | None, as_json: bool) -> None:
    """List the standing rules: those that were pinned, then those noticed in your prompts."""
    access = open_caught_up()
    found = access.memory.rules(access.project_for_rules(project), as_of)
    if as_json:
        say_json(found)
        return
    if not found:
        say("No rule stands here. `continuity remember TEXT` pins one.")
        return
    labels = access.ask(lambda scope: {rule.project: scope.names.label(rule.project) for rule in found if rule.project})
    rows = [
        (
            rule.mark,
            f"{rule.timestamp.astimezone(access.zone):%Y-%m-%d}",
            "pinned by an agent" if rule.by_agent else "pinned" if rule.pinned else "noticed",
            labels[rule.project] if rule.project else "(all)",
            rule.text,
        )
        for rule in found
    ]
    say_table(("mark", "since", "how", "project", "rule"), rows)


COMMANDS = (remember, rules)
