import asyncio
import threading

from pydantic_ai import Agent, BinaryContent, ModelRetry
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ThinkingPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from continuity import Continuity
from continuity.integrations.pydantic_ai import ContinuityHistory

QUESTION = ["Will it rain in Oslo?", BinaryContent(b"\x89PNG\xff\x00" * 99, media_type="image/png")]
LOOKS_IT_UP = [
    [ThinkingPart("Ask the tool.", signature="Eq9/" * 200), ToolCallPart("weather", '{"city": "Olso"}', "call_1")],
    [ToolCallPart("weather", {"city": "Oslo"}, "call_2")],
    [TextPart("Take a coat.")],
]


def run(history, prompt, replies):
    """The run's result, and what the model was sent last."""
    script, sent = iter(replies), []

    def reply(messages, info):
        sent[:] = messages
        return ModelResponse(next(script))

    agent = Agent(FunctionModel(reply), instructions="Be brief.")

    @agent.tool_plain
    def weather(city: str) -> dict:
        if city != "Oslo":
            raise ModelRetry("No such city.")
        return {"rain": True, "hours": "wet " * 3_000}

    async def exchange():
        result = await agent.run(prompt, message_history=await history.load())
        await history.save(result.new_messages())
        return result

    return asyncio.run(exchange()), sent


def test_after_a_restart_the_model_is_sent_the_same_messages(home):
    with Continuity(home) as memory:
        first, _ = run(ContinuityHistory(memory.for_owner("ann"), "chat"), QUESTION, LOOKS_IT_UP)
    with Continuity(home) as memory:
        history = ContinuityHistory(memory.for_owner("ann"), "chat")
        second, sent = run(history, "And tomorrow?", [[TextPart("Dry.")]])
        assert ModelMessagesTypeAdapter.dump_json(sent[:-1]) == first.all_messages_json()
        assert ModelMessagesTypeAdapter.dump_json(asyncio.run(history.load())) == second.all_messages_json()
        assert asyncio.run(ContinuityHistory(memory.for_owner("bob"), "chat").load()) == []


def test_a_restore_quotes_words_and_the_loop_is_never_blocked(memory, threads_used):
    history = ContinuityHistory(memory, "chat")
    run(history, QUESTION, LOOKS_IT_UP)
    asyncio.run(ContinuityHistory(memory, "another").clear())
    assert threads_used and threading.main_thread() not in threads_used
    text = memory.restore(family="chat", after="compaction").text
    assert "Will it rain in Oslo?" in text and "Take a coat." in text
    assert not any(part in text for part in ("part_kind", "Eq9/", "Ask the tool", "image/png"))
    failed, worked = (tool for turn in memory.turns("chat") for tool in turn.tools)
    assert (failed.error, failed.input, worked.error) == (True, {"city": "Olso"}, False) and "rain" in worked.output
    asyncio.run(history.clear())
    assert asyncio.run(history.load()) == []


def test_the_chat_goes_on_after_forgetting_a_word_that_the_format_needs(memory):
    history = ContinuityHistory(memory, "chat")
    run(history, "My request is about Oslo.", [[TextPart("Noted.")]])
    memory.forget("request")
    _, sent = run(history, "Go on.", [[TextPart("Yes.")]])
    assert [message.parts[0].content for message in sent] == ["My [forgotten] is about Oslo.", "Noted.", "Go on."]
