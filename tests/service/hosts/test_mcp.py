"""The server as a process, driven by the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from continuity.analysis.tokens import count_tokens
from continuity.commands.projects import project_of
from continuity.sources.own_output import without_records

READS = {"recall_past_conversation", "warm_restore", "show_turns", "session_history"}


@pytest.fixture
def talk(home, project):
    def run(conversation, cwd=project):
        async def connected():
            arguments = ["-m", "continuity", "--home", str(home), "mcp"]
            server = StdioServerParameters(command=sys.executable, args=arguments, cwd=cwd, env=dict(os.environ))
            async with Client(server) as client:
                await conversation(client)

        asyncio.run(connected())

    return run


@pytest.fixture
def ferry(memory, project):
    key = project_of(project).key
    memory.record_turn("jan", "user", "Which oil for the stern ramp?", project=key, timestamp="2026-01-05T10:00Z")
    memory.record_turn("jan", "assistant", "Use grade 46, since the deck freezes.", timestamp="2026-01-05T10:01Z")
    memory.record_turn("mar", "user", "Repaint the funnel blue.", project=key, timestamp="2026-03-05T10:00Z")
    memory.record_turn("other", "user", "Which oil for the focaccia?", project="bakery")
    return key


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    assert not result.is_error, content.text
    assert without_records(content.text).strip() == "", "an import would store this again"
    assert result.structured_content["text"] == content.text
    return content.text


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_an_agent_searches_opens_a_hit_and_lists_sessions_now_and_as_of_earlier(talk, ferry, memory):
    async def conversation(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() == READS | {"save_handoff", "supersede"}
        assert all("Call it " in tool.description for tool in tools.values())
        assert {name for name, tool in tools.items() if "as_of" in tool.input_schema["properties"]} == READS
        assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == READS

        found = await client.call_tool("recall_past_conversation", {"query": "oil"})
        [hit] = [hit for hit in found.structured_content["hits"] if hit["content"] == "Which oil for the stern ramp?"]
        assert "focaccia" not in found.content[0].text
        assert "grade 46" in await ask(client, "show_turns", mark=hit["mark"])
        assert "focaccia" in await ask(client, "recall_past_conversation", query="oil", project="*")

        history = await ask(client, "session_history")
        assert history.index("funnel") < history.index("stern ramp")
        assert "focaccia" not in history
        assert "funnel" in await ask(client, "warm_restore")
        for as_of in ("2026-02-01", 4, "4"):
            assert "funnel" not in await ask(client, "recall_past_conversation", query="funnel ramp", as_of=as_of)
            assert "funnel" not in await ask(client, "warm_restore", as_of=as_of)
            assert "funnel" not in await ask(client, "session_history", as_of=as_of)
            assert "stern ramp" in await ask(client, "show_turns", mark=hit["mark"], as_of=as_of)

    talk(conversation)
    first = memory.show(memory.log(type="restore_served")[0].mark).text
    assert "recall_past_conversation" in first
    assert "stern ramp" in first


def test_an_agent_saves_a_handoff_and_supersedes_one_of_its_decisions(talk, ferry, memory):
    markdown = "# Ramp\n## DECISIONS\n- Grease the hinge weekly.\n- Keep the chains."

    async def conversation(client):
        saved = (await client.call_tool("save_handoff", {"markdown": markdown})).structured_content
        assert saved["project"] == ferry
        assert "was saved before" in await ask(client, "save_handoff", markdown=markdown)
        assert "hinge weekly" in await ask(client, "warm_restore", message="grease the hinge")
        marked = await ask(client, "supersede", mark=f"h{saved['position']}", decision="hinge weekly")
        assert "Grease the hinge weekly" in marked
        assert "chains" not in marked

    talk(conversation)
    assert len(memory.log(type="content_superseded")) == 1


def test_output_is_bounded_whatever_is_stored_or_asked_for(talk, memory, project):
    key = project_of(project).key
    tools = [{"name": "Read", "input": {"path": "log"}, "output": "引擎 " * 2000}] * 40
    for number in range(60):
        memory.record_turn(f"s{number % 55}", "user", f"engine {number} 引擎 " * 900, project=key)
    turn = memory.record_turn("s4", "assistant", "engine", tools=tools)
    memory.save_handoff("# Engine\n## WORK\n" + "engine 引擎 " * 9000, key)

    async def conversation(client):
        for tool, arguments in {
            "recall_past_conversation": {"query": "engine", "limit": 10**6, "budget": 10**6},
            "warm_restore": {"message": "engine", "budget": 10**6},
            "show_turns": {"mark": f"t{turn.position}", "around": 10**6, "budget": 10**6},
            "session_history": {"limit": 10**6},
        }.items():
            result = await client.call_tool(tool, arguments)
            assert "engine" in result.content[0].text
            assert count_tokens(result.content[0].text) <= 6000
            assert count_tokens(json.dumps(result.structured_content, ensure_ascii=False)) <= 9000

    talk(conversation)


def test_a_fault_reaches_the_agent_in_words_and_the_server_goes_on(talk, ferry, home):
    async def conversation(client):
        assert "marks look like" in await refusal(client, "show_turns", mark="../../x")
        assert "ISO 8601" in await refusal(client, "warm_restore", as_of="last spring")
        assert "no project 'tram'" in await refusal(client, "session_history", project="tram")
        assert "limit" in await refusal(client, "recall_past_conversation", query="oil", limit=0)

        (home / "config.toml").write_text("excluded_projects = ['ferry']")
        assert "excluded_projects" in await refusal(client, "recall_past_conversation", query="oil")
        assert "excluded_projects" in await refusal(client, "save_handoff", markdown="# Ramp")

        (home / "config.toml").unlink()
        assert "stern ramp" in await ask(client, "recall_past_conversation", query="oil")

    talk(conversation)


def test_outside_any_known_project_a_read_covers_all_and_says_so(talk, ferry, tmp_path):
    async def conversation(client):
        text = await ask(client, "recall_past_conversation", query="oil")
        assert "covers all projects" in text
        assert "focaccia" in text

    talk(conversation, cwd=tmp_path)


def test_claude_code_s_variable_names_the_project(talk, ferry, project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))

    async def conversation(client):
        assert "focaccia" not in await ask(client, "recall_past_conversation", query="oil")

    talk(conversation, cwd=tmp_path)


def test_the_server_exits_when_its_client_vanishes(home, ferry):
    """S26"""
    command = [sys.executable, "-m", "continuity", "--home", home, "mcp"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "warm_restore", "arguments": {}}},
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages).encode())
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "continuity"
        server.stdout.close()
        server.stdin.close()

        assert server.wait(timeout=60) == 0
        assert b"Traceback" not in server.stderr.read()
