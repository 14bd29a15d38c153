"""Pins a rule, unless it stands already."""

from continuity.api.request import project_to_write
from continuity.api.store import Store
from continuity.commands.projects.project import DEFAULT_PROJECT, Project, key_meant
from continuity.commands.rules import PinRule
from continuity.events.errors import ContinuityError
from continuity.events.marks import mark_of
from continuity.events.types import Model, RulePinned
from continuity.queries.rules import RuleRow, unretired_rules, wording_of
from continuity.queries.scope import ALL_PROJECTS, Scope


class RuleReceipt(Model):
    position: int
    mark: str
    text: str  # as it is stored, without its secrets
    project: str | None  # None for all projects
    duplicate: bool


def remember(
    store: Store, text: str, project: str | Project | None, *, everywhere: bool, by_agent: bool = False
) -> RuleReceipt:
    if everywhere and project is not None:
        raise ContinuityError("a rule is for one project or for all; give either `project` or `everywhere`")
    if (project.key if isinstance(project, Project) else project) == ALL_PROJECTS:
        raise ContinuityError(f"project: {ALL_PROJECTS!r} is no project's name; `everywhere` pins a rule to all")
    named = None if everywhere else DEFAULT_PROJECT if project is None else project_to_write(store, project)
    with store.scrubbing():
        command = PinRule.of(text=text, project=named, by_agent=by_agent)
    key = key_meant(store.state(), command.project) if command.project else None
    if twin := store.ask(lambda scope: _standing_twin(scope.within(key), command)):
        return RuleReceipt(position=twin.position, mark=twin.mark, text=twin.text, project=twin.project, duplicate=True)
    [outcome] = store.record([command])
    assert outcome.envelope
    position, key = outcome.envelope.position, outcome.envelope.project
    mark = mark_of(RulePinned.type, position)
    return RuleReceipt(position=position, mark=mark, text=command.text, project=key, duplicate=False)


def _standing_twin(scope: Scope, command: PinRule) -> RuleRow | None:
    """The user confirms an agent's rule by pinning it too, so that is no repeat."""
    origins = ("user", "agent") if command.by_agent else ("user",)
    wanted = scope.project, wording_of(command.text)
    twins = (row for row in unretired_rules(scope) if row.origin in origins and (row.project, row.wording) == wanted)
    return min(twins, key=lambda row: (origins.index(row.origin), row), default=None)
