"""A session for the OpenAI Agents SDK. It needs the extra `openai-agents`."""

from asyncio import to_thread
from typing import Any, cast

from agents.items import TResponseInputItem
from agents.memory import SessionSettings, await_session_mutation, coerce_session_settings, resolve_session_limit

from continuity.api.continuity import Continuity
from continuity.events.types import Role
from continuity.integrations.chat import Chat, Message, Result, call
from continuity.queries.conversation import WholeTurn

__all__ = ["ContinuitySession"]

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}


class ContinuitySession:
    """Use it where you would use `SQLiteSession`. `session_id` is the key of the conversation's family."""

    def __init__(
        self,
        memory: Continuity,
        session_id: str,
        *,
        project: str | None = None,
        session_settings: SessionSettings | dict[str, Any] | None = None,
    ) -> None:
        self.session_id = session_id
        self.session_settings: SessionSettings | None = coerce_session_settings(session_settings or {})
        self._chat = Chat(memory, session_id, project)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        limit = resolve_session_limit(limit, self.session_settings)
        turns = await to_thread(self._chat.turns, None if limit is None or limit < 0 else limit)
        return [_item_of(turn) for turn in turns]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await await_session_mutation(to_thread(lambda: self._chat.add([_message(dict(item)) for item in items])))

    async def pop_item(self) -> TResponseInputItem | None:
        """The item leaves the conversation, and stays in history."""
        turn = await await_session_mutation(to_thread(self._chat.pop))
        return _item_of(turn) if turn else None

    async def clear_session(self) -> None:
        """A reset, which erases nothing. `forget` does that."""
        await await_session_mutation(to_thread(self._chat.clear))

    def close(self) -> None:
        """There is nothing to let go of: the store is its opener's to close."""


def _item_of(turn: WholeTurn) -> TResponseInputItem:
    """A turn that was recorded without the SDK has only its words."""
    return cast(TResponseInputItem, {"role": turn.role, "content": turn.content} if turn.item is None else turn.item)


def _message(item: dict[str, Any]) -> Message:
    kind, call_id = str(item.get("type", "message")), item.get("call_id")
    if kind == "message":
        return Message(item, _ROLES.get(str(item.get("role")), "system"), _words(item.get("content")))
    if kind.endswith("_call_output") and call_id:
        return Message(item, results=[Result(call_id, _output(item), item.get("status") == "failed")])
    if kind.endswith("_call"):
        given = (
            item[name] for name in ("arguments", "input", "action", "operation", "code", "queries") if name in item
        )
        made = call(call_id, item.get("name") or kind.removesuffix("_call"), next(given, None))
        # A tool that the provider runs has its result in the same item.
        return Message(item, calls=[made | {"output": _output(item), "error": item.get("error") or False}])
    return Message(item)  # reasoning, and whatever else is not for people to read


def _output(item: dict[str, Any]) -> Any:
    output = item.get("output")
    return _words(output) if isinstance(output, list | dict) else output


def _words(content: Any) -> str:
    """The text among content parts. Images and files are left to the item."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_words, content)))
    if isinstance(content, dict):
        return _words([content.get(name) for name in ("text", "refusal", "transcript", "stdout", "stderr")])
    return content if isinstance(content, str) else ""
