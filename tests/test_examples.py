import asyncio
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from continuity import Continuity

ROOT = Path(__file__).parents[1]


def run(example, *arguments):
    command = [sys.executable, ROOT / "examples" / example, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=300).stdout.strip()


def test_the_guides_chat_keeps_its_users_apart_across_restarts(home):
    guide = (ROOT / "docs" / "runtimes.md").read_text(encoding="utf-8")
    assert (ROOT / "examples" / "chat.py").read_text(encoding="utf-8") in guide
    said = [("u-481", "I keep bees."), ("u-907", "I live in Oslo."), ("u-481", "What do I keep?")]
    replies = [run("chat.py", home, *each) for each in said]
    assert [reply.partition(": ")[2] for reply in replies] == [
        "I keep bees.",
        "I live in Oslo.",
        "I keep bees. | What do I keep?",
    ]
    assert all(reply in guide for reply in replies)


def test_the_projection_follows_the_log_and_its_erasures(memory, home, tmp_path):
    def prompts():
        run("own_projection.py", home, tmp_path / "prompts.db")
        with closing(sqlite3.connect(tmp_path / "prompts.db")) as db:
            return [text for (text,) in db.execute("SELECT text FROM prompts")]

    memory.record_turn("s", "user", "The code is 8642.")
    memory.record_turn("s", "assistant", "Noted.")
    memory.for_owner("ann").record_turn("s", "user", "I have zebrafever.")
    assert prompts() == ["The code is 8642.", "I have zebrafever."]
    memory.forget("8642")
    memory.for_owner("ann").forget(everything=True)
    memory.record_turn("s", "user", "Later.")
    assert prompts() == ["The code is [forgotten].", "Later."]


def test_the_langgraph_agent_restores_and_recalls_for_one_user(home):
    from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
    from langchain_core.messages import AIMessage

    from examples.langgraph_memory import Chat, build_graph

    class Scripted(FakeMessagesListChatModel):
        def bind_tools(self, tools):
            return self

    def exchange(user, key, text, *replies):
        with Continuity(home) as memory:
            graph = build_graph(memory, Scripted(responses=list(replies)))
            return asyncio.run(graph.ainvoke({"messages": [("user", text)]}, context=Chat(user, key)))

    def recalled(user):
        search = AIMessage("", tool_calls=[{"id": "c", "name": "recall", "args": {"query": "bees"}}])
        return exchange(user, "another chat", "What do I keep?", search, AIMessage("See above."))["messages"][2].content

    exchange("ann", "chat", "I keep bees in the orchard.", AIMessage("Noted."))
    assert "I keep bees in the orchard." in exchange("ann", "chat", "Go on.", AIMessage("Yes."))["restored"]
    assert "orchard" not in exchange("bob", "chat", "Go on.", AIMessage("Yes."))["restored"]
    assert "orchard" in recalled("ann") and "orchard" not in recalled("bob")
