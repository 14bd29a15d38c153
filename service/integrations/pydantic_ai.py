"""Message history for Pydantic AI. It needs the extra `pydantic-ai`."""

import json
from asyncio import to_thread
from collections.abc import Iterator, Sequence

from pydantic import ValidationError
from pydantic_ai import messages as ai

from continuity.api.continuity import Continuity
from continuity.integrations.chat import Chat, Message, Result, call
from continuity.queries.conversation import WholeTurn

__all__ = ["ContinuityHistory"]


class ContinuityHistory:
    """One conversation. Pass `await load()` as a run's `message_history`, and `save` the run's `new_messages()`."""

    def __init__(self, memory: Continuity, key: str, *, project: str | None = None) -> None:
        self._chat = Chat(memory, key, project)

    async def load(self) -> list[ai.ModelMessage]:
        return await to_thread(lambda: [message for turn in self._chat.turns() for message in _messages_of(turn)])

    async def save(self, messages: Sequence[ai.ModelMessage]) -> None:
        """All of them are stored, or none."""
        await to_thread(lambda: self._chat.add([_message(each) for each in messages]))

    async def clear(self) -> None:
        """A reset, which erases nothing. `forget` does that."""
        await to_thread(self._chat.clear)


def _messages_of(turn: WholeTurn) -> list[ai.ModelMessage]:
    try:
        return ai.ModelMessagesTypeAdapter.validate_json(json.dumps([turn.item]))
    except ValidationError:  # it was recorded without Pydantic AI, or `forget` took a word that its format needs
        if not turn.content:
            return []
        if turn.role == "assistant":
            return [ai.ModelResponse([ai.TextPart(turn.content)])]
        part = ai.UserPromptPart(turn.content) if turn.role == "user" else ai.SystemPromptPart(turn.content)
        return [ai.ModelRequest([part])]


def _message(message: ai.ModelMessage) -> Message:
    [item] = json.loads(ai.ModelMessagesTypeAdapter.dump_json([message]))
    found, words = Message(item), list[str]()
    for part in message.parts:
        match part:
            case ai.UserPromptPart():
                found.role = "user"
                words += _texts(part.content)
            case ai.TextPart():
                words.append(part.content)
            case ai.BaseToolCallPart():
                found.calls.append(call(part.tool_call_id, part.tool_name, part.args))
            case ai.BaseToolReturnPart():
                found.results.append(Result(part.tool_call_id, part.model_response_str(), part.outcome != "success"))
            case ai.RetryPromptPart() if part.tool_name:
                found.results.append(Result(part.tool_call_id, part.model_response(), error=True))
    found.words = "\n".join(words)
    return found


def _texts(content: str | Sequence[ai.UserContent]) -> Iterator[str]:
    for each in [content] if isinstance(content, str) else content:
        if isinstance(each, str | ai.TextContent):
            yield each if isinstance(each, str) else each.content
