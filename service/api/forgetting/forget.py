"""A request to forget: what it stands for, its preview, and the erasure once that is confirmed."""

from collections.abc import Callable
from typing import Any, Self

from pydantic import model_validator

from continuity.analysis.forgetting.masking import TextMask
from continuity.api.forgetting.erase import erase
from continuity.api.forgetting.report import Forgetting, report_on
from continuity.api.forgetting.sweep import sweep_is_due
from continuity.api.store import Store
from continuity.api.writing.importing import take_in_spool
from continuity.commands.command import Input
from continuity.commands.fields import Key, Phrase
from continuity.commands.maintenance.erasure import Erasure, ErasureTarget
from continuity.commands.maintenance.stored_secrets import SecretsMask
from continuity.events.errors import ContinuityError
from continuity.events.log import Selection
from continuity.queries.erasure_target import handoff_named, rule_named, turn_named
from continuity.queries.scope import Scope

_SWITCHES = ("secrets", "everything")


class ForgetRequest(Input):
    text: Phrase | None = None
    turn: Key | None = None
    handoff: Key | None = None
    rule: Key | None = None
    session_id: Key | None = None
    family: Key | None = None
    project: Key | None = None
    since: Any = None
    until: Any = None
    secrets: bool = False
    everything: bool = False

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.secrets and self.text is not None:
            raise ValueError("forget either a text or the secrets, one after the other")
        is_narrowed = self.secrets or any(value is not None for name, value in self if name not in _SWITCHES)
        if self.everything and is_narrowed:
            raise ValueError("forget either everything or a part, not both")
        if not (self.everything or is_narrowed):
            raise ValueError(
                "say what to forget: a text, the secrets, a turn, handoff, rule, session, family, project or time range"
            )
        return self

    def target(self, everything: Scope) -> ErasureTarget:
        scope = everything.named(self.project, self.family, exact=True)
        if scope.session and len(families := scope.names.families_of_session(scope.session)) > 1:
            raise ContinuityError(
                f"session {scope.session!r} ran in several families; give one of {', '.join(sorted(families))}"
            )
        since, until = scope.period(self.since, self.until)
        if since is not None and until is not None and since > until:
            raise ContinuityError("since is later than until; swap them")
        projects, handoff_id = handoff_named(scope, self.handoff) if self.handoff else (scope.projects, None)
        return ErasureTarget(
            Selection(projects=projects, families=scope.families, session=self.session_id, since=since, until=until),
            turn=turn_named(scope, self.turn, self.session_id) if self.turn else None,
            handoff_id=handoff_id,
            bodies=dict.fromkeys(rule_named(scope, self.rule)) if self.rule else None,
            mask=SecretsMask() if self.secrets else None if self.text is None else TextMask(self.text),
        )


def forget(store: Store, request: ForgetRequest, confirm: Callable[[Forgetting], bool]) -> Forgetting:
    """Return the preview unless `confirm` accepts it."""
    if request.everything and not store.owner:
        raise ContinuityError("everything: this is for one owner's data; name the owner")
    take_in_spool(store)  # what a hook has only noted would come in after the erasure
    erasure = Erasure(store.log, store.ask(request.target))
    erasure.catch_up()
    preview = report_on(erasure, store.log, pending=sweep_is_due(store))
    if not confirm(preview):
        return preview
    take_in_spool(store)
    return erase(store, erasure)
