import asyncio
import tempfile
import threading

from agents import Agent, Runner, RunState, SQLiteSession, function_tool
from agents.memory import Session
from agents.testing import ScriptedModel, assistant_message, function_call
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.responses import ResponseReasoningItem

from continuity import Continuity
from continuity.integrations.openai_agents import ContinuitySession

FORECAST = "Rain until noon. " * 900
PICTURE = {"type": "input_image", "image_url": "data:image/png;base64,iVBORw0KGgo=", "detail": "low"}
QUESTION = [{"role": "user", "content": [{"type": "input_text", "text": "Will it rain in Oslo?"}, PICTURE]}]


def agent_saying(*steps, needs_approval=False):
    @function_tool(needs_approval=needs_approval)
    def weather(city: str) -> str:
        return FORECAST

    return Agent(name="Guide", model=ScriptedModel(steps), tools=[weather])


def looks_it_up():
    thought = ResponseReasoningItem(id="rs_1", type="reasoning", summary=[], encrypted_content="gAAAA" + "x9_-" * 500)
    return [thought, function_call("weather", {"city": "Oslo"}, call_id="call_1")]


async def two_runs(open_session):
    """What the model is sent in the second."""
    await Runner.run(agent_saying(looks_it_up(), [assistant_message("Take a coat.")]), QUESTION, session=open_session())
    second = agent_saying([assistant_message("Dry.")])
    async for _ in Runner.run_streamed(second, "And tomorrow?", session=open_session()).stream_events():
        pass
    return second.model.last_call.input


def test_after_a_restart_the_model_is_sent_what_sqlite_session_sends(home, tmp_path):
    opened = []

    def restart():
        while opened:
            opened.pop().close()
        opened.append(Continuity(home))
        return ContinuitySession(opened[0].for_owner("ann"), "chat")

    sent = asyncio.run(two_runs(restart))
    assert sent == asyncio.run(two_runs(lambda: SQLiteSession("chat", tmp_path / "theirs.db"))) and len(sent) == 6
    with opened[0] as memory:
        assert asyncio.run(ContinuitySession(memory.for_owner("bob"), "chat").get_items()) == []


def test_a_restore_quotes_words_and_the_loop_is_never_blocked(memory, threads_used):
    session = ContinuitySession(mine := memory.for_owner("ann"), "chat")
    assert isinstance(session, Session)
    asyncio.run(two_runs(lambda: session))
    for text in (mine.restore().text, mine.restore(family="chat", after="compaction").text, mine.recall("Oslo").text):
        assert "Will it rain in Oslo?" in text
        assert not any(part in text for part in ("input_text", "gAAAA", "base64", "call_1", '"role"'))
    threads_used.clear()
    for call in (session.add_items(QUESTION), session.get_items(), session.pop_item(), session.clear_session()):
        asyncio.run(call)
    assert threads_used and threading.main_thread() not in threads_used


def test_a_call_that_waits_for_approval_is_completed_by_its_later_result(memory):
    async def run():
        session = ContinuitySession(memory, "chat", project="trips")
        agent = agent_saying(looks_it_up(), [assistant_message("Take a coat.")], needs_approval=True)
        paused = await Runner.run(agent, QUESTION, session=session)
        state = await RunState.from_json(agent, paused.to_state().to_json())
        state.approve(state.get_interruptions()[0])
        await Runner.run(agent, state, session=session)

    asyncio.run(run())
    [call] = [tool for turn in memory.turns("chat", project="trips") for tool in turn.tools]
    assert (call.name, call.input, call.output[:16]) == ("weather", {"city": "Oslo"}, "Rain until noon.")


ITEMS = st.sampled_from(
    [
        *QUESTION,
        {"role": "developer", "content": "Be brief.\r\n"},
        {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{not json"},
        {"type": "function_call_output", "call_id": "c", "output": [{"type": "input_text", "text": "ok"}, PICTURE]},
        {"type": "web_search_call", "id": "ws", "status": "completed", "action": {"type": "search", "query": "q"}},
        {"type": "mcp_call", "id": "m", "name": "f", "arguments": "{}", "error": {"message": "down"}, "output": None},
        {"type": "of_a_later_release"},
    ]
)
STEPS = st.one_of(
    st.tuples(st.just("add_items"), st.lists(ITEMS, max_size=4)),
    st.tuples(st.just("get_items"), st.none() | st.integers(-1, 4)),
    st.sampled_from([("pop_item",), ("clear_session",)]),
)


@settings(deadline=None, max_examples=25, database=None)
@given(st.lists(STEPS, min_size=6, max_size=14), st.none() | st.just({"limit": 2}))
def test_any_sequence_of_calls_gives_what_sqlite_session_gives(steps, session_settings):
    async def play(session):
        answers = [await getattr(session, name)(*arguments) for name, *arguments in [*steps, ("get_items", 99)]]
        session.close()
        return answers

    with tempfile.TemporaryDirectory() as home, Continuity(home) as memory:
        ours = ContinuitySession(memory.for_owner("ann"), "chat", session_settings=session_settings)
        assert asyncio.run(play(ours)) == asyncio.run(play(SQLiteSession("chat", session_settings=session_settings)))


def test_pops_at_the_same_time_get_an_item_each(memory):
    async def run():
        session = ContinuitySession(memory, "chat")
        await session.add_items([{"role": "user", "content": str(number)} for number in range(8)])
        return await asyncio.gather(*(session.pop_item() for _ in range(8)))

    assert sorted(item["content"] for item in asyncio.run(run())) == list("01234567")
