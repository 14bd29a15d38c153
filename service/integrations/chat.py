"""What the adapters share: one conversation of a framework's messages, each kept whole beside its words."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from continuity.analysis.text.embedded_json import container_in
from continuity.api.continuity import Continuity
from continuity.commands.fields import MAX_TEXT
from continuity.events.errors import ContinuityError
from continuity.events.types import Role
from continuity.queries.conversation import WholeTurn


class Result(NamedTuple):
    call_id: str
    output: Any
    error: bool = False


@dataclass
class Message:
    """`item` goes back to the framework. The rest is what restores quote and recall finds."""

    item: Any
    role: Role = "assistant"
    words: str = ""
    calls: list[dict[str, Any]] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)


def call(call_id: str | None, name: str, arguments: Any) -> dict[str, Any]:
    parsed = container_in(arguments) if isinstance(arguments, str) else None
    return {"id": call_id or None, "name": name, "input": arguments if parsed is None else parsed}


class Chat:
    """Every method blocks, so the adapters call them in a thread."""

    def __init__(self, memory: Continuity, key: str, project: str | None) -> None:
        self._memory = memory
        self._key = key
        self._project = project

    def turns(self, limit: int | None = None) -> list[WholeTurn]:
        return self._memory.turns(self._key, limit, project=self._project)

    def add(self, messages: Sequence[Message]) -> None:
        """The items land in one commit. A result whose call came in an earlier one then completes it."""
        calls: dict[str, dict[str, Any]] = {}
        late: list[Result] = []
        for message in messages:
            calls |= {each["id"]: each for each in message.calls}
            for result in message.results:
                if result.call_id in calls:
                    calls[result.call_id].update(output=result.output, error=result.error)
                else:
                    late.append(result)
        place = {"session_id": self._key, "session_key": self._key, "project": self._project}
        self._memory.record_turns(
            place | {"role": each.role, "content": each.words[:MAX_TEXT], "tools": each.calls, "item": each.item}
            for each in messages
        )
        for result in late:
            # The item is stored, so a failure here must not make the framework send it again.
            with suppress(ContinuityError):
                self._memory.record_result(self._key, *result, project=self._project)

    def pop(self) -> WholeTurn | None:
        """Two callers at once get a turn each."""
        while last := self.turns(1):
            if not self._memory.abandon(last[0].mark).duplicate:
                return last[0]
        return None

    def clear(self) -> None:
        if self.turns(1):
            self._memory.split(self._key)
