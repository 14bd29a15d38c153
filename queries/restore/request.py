"""The way in to every restore: picks the kind that a request asks for, and lays it out within the budget."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from continuity.analysis.text.terms import terms
from continuity.projections.view import END_OF_TIME
from continuity.queries.restore.after_compaction import after_compaction
from continuity.queries.restore.latest_work import Ground, latest_work, whole_archive
from continuity.queries.restore.layout import Outline, Restore, lay_out
from continuity.queries.restore.standing_rules import rules_parts
from continuity.queries.scope import Scope
from continuity.queries.segments import project_of_family

if TYPE_CHECKING:
    from continuity.queries.ranking.query import QueryVector

WARM_BUDGET = 3_000
_AFTER_THE_LATEST_WORK = (0, END_OF_TIME)


class RestoreRequest(NamedTuple):
    message: str
    vector: "QueryVector | None"
    budget: int | None
    full: bool
    after_compaction: bool
    branch: str | None
    compacting: bool = False  # the host has compacted, and may not have written that down yet
    ground: Ground | None = None


def restore_for(scope: Scope, request: RestoreRequest) -> Restore:
    if scope.family and not scope.project:
        scope = replace(scope, projects=scope.within(project_of_family(scope, scope.family)).projects)
    outline = _outline(scope, request)
    project = scope.names.label(scope.project) if scope.project else None
    outline.attributes = {"project": project, **outline.attributes}
    budget = request.budget or (None if request.full else WARM_BUDGET)
    rules = rules_parts(scope, budget)
    if outline.story and rules:  # they follow the task, and take none of the other parts' share
        rules = [replace(part, order=_AFTER_THE_LATEST_WORK) for part in rules]
        outline.parts_share += sum(part.share for part in rules) * (1 - outline.parts_share)
    outline.parts = [*rules, *outline.parts]
    return lay_out(outline, budget)


def _outline(scope: Scope, request: RestoreRequest) -> Outline:
    if request.full:
        return whole_archive(scope)
    if request.after_compaction:
        return after_compaction(scope, scope.session, compacting=request.compacting)
    if not terms(request.message):
        return latest_work(scope, request.branch, request.ground)
    # This loads NumPy, which a session start can do without.
    from continuity.queries.restore.for_message import for_message

    return for_message(scope, request.message, request.vector)
