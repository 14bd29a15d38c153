"""What a person asks to forget, and the stored keys that it stands for."""

import re
from typing import Any, Self

from pydantic import model_validator

from continuity.analysis.forgetting.masking import TextMask
from continuity.commands.command import Input
from continuity.commands.fields import Key, Phrase
from continuity.commands.maintenance.erasure import ErasureTarget
from continuity.commands.maintenance.stored_secrets import SecretsMask
from continuity.events.errors import ContinuityError
from continuity.events.log import Selection
from continuity.events.times import to_milliseconds
from continuity.queries.scope import Scope


class ForgetRequest(Input):
    text: Phrase | None = None
    turn: Key | None = None
    handoff: Key | None = None
    session_id: Key | None = None
    family: Key | None = None
    project: Key | None = None
    since: Any = None
    until: Any = None
    secrets: bool = False

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.secrets and self.text is not None:
            raise ValueError("forget either a text or the secrets, one after the other")
        if not self.secrets and all(value is None for name, value in self if name != "secrets"):
            raise ValueError(
                "say what to forget: a text, the secrets, a turn, handoff, session, family, project or time range"
            )
        return self

    def target(self, everything: Scope) -> ErasureTarget:
        scope = everything.named(self.project, self.family)
        since, until = (
            None if time is None else to_milliseconds(time, scope.zone) for time in (self.since, self.until)
        )
        if since is not None and until is not None and since > until:
            raise ContinuityError("since is later than until; swap them")
        projects, handoff_id = self._handoff(scope) if self.handoff else (scope.projects, None)
        return ErasureTarget(
            Selection(projects=projects, families=scope.families, session=self.session_id, since=since, until=until),
            turn=self._turn(scope) if self.turn else None,
            handoff_id=handoff_id,
            mask=SecretsMask() if self.secrets else None if self.text is None else TextMask(self.text),
        )

    def _turn(self, scope: Scope) -> str:
        turns = scope.view.rows(
            f"""SELECT DISTINCT id, 't' || origin FROM turns WHERE (turn_id = :name OR origin = :marked)
                AND {scope.where} AND coalesce(session = :session, TRUE) ORDER BY turn_id != :name""",
            name=self.turn,
            marked=_position(self.turn, "t"),
            session=self.session_id,
            **scope.values,
        )
        return str(_only("turn", self.turn, turns)[0])

    def _handoff(self, scope: Scope) -> tuple[tuple[str, ...], str]:
        editions = scope.view.rows(
            f"""SELECT project, handoff_id, 'h' || position FROM handoffs
                WHERE (handoff_id = :name OR position = :marked) AND {scope.where}""",
            name=self.handoff,
            marked=_position(self.handoff, "h"),
            **scope.values,
        )
        handoffs = {(scope.names.project(project), handoff_id): mark for project, handoff_id, mark in editions}
        project, handoff_id, _ = _only("handoff", self.handoff, [(*key, mark) for key, mark in handoffs.items()])
        return scope.names.project_keys(project), handoff_id


def _position(name: str | None, letter: str) -> int | None:
    mark = re.fullmatch(rf"\[?{letter}([0-9]{{1,15}})\]?", name or "")
    return int(mark[1]) if mark else None


def _only(kind: str, name: str | None, rows: list[Any]) -> Any:
    """Erasure cannot be undone, so a name that fits several is never guessed at. Each row ends in its mark."""
    if not rows:
        raise ContinuityError(f"there is no {kind} {name!r}, or it is forgotten already; give its id or its mark")
    if len(rows) > 1:
        marks = ", ".join(row[-1] for row in rows[:10])
        raise ContinuityError(f"{name!r} fits several {kind}s ({marks}); give one's mark, or its project or family")
    return rows[0]
