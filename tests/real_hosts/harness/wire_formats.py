"""The providers' wire formats: how to read a request, and the events that stream a reply."""

import json
from uuid import uuid4

from tests.real_hosts.harness.replies import Say


class Messages:
    """Anthropic's Messages API."""

    def prompts(self, body):
        return [
            block["text"]
            for message in body["messages"]
            if message["role"] != "assistant"
            for block in _blocks(message["content"])
            if block["type"] == "text"
        ]

    def results(self, body):
        blocks = (block for message in body["messages"] for block in _blocks(message["content"]))
        return [block.get("content", "") for block in blocks if block["type"] == "tool_result"]

    def is_aside(self, body):
        return not body.get("tools")

    def asks_for_summary(self, prompt):
        return "detailed summary" in prompt

    def events(self, body, reply):
        if isinstance(reply, Say):
            block, stop = {"type": "text", "text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": reply.text}
        else:
            block, stop = {"type": "tool_use", "id": _id("toolu"), "name": reply.name, "input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.input)}
        usage = {"input_tokens": reply.input_tokens, "output_tokens": 10}
        message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": body["model"], "content": []}
        yield "message_start", {"message": message | {"usage": usage}}
        yield "content_block_start", {"index": 0, "content_block": block}
        yield "content_block_delta", {"index": 0, "delta": delta}
        yield "content_block_stop", {"index": 0}
        yield "message_delta", {"delta": {"stop_reason": stop}, "usage": usage}
        yield "message_stop", {}


class Responses:
    """OpenAI's Responses API."""

    def prompts(self, body):
        messages = (item for item in body["input"] if item.get("role") == "user" or item["type"] == "agent_message")
        return [text for item in messages for text in strings_in(item["content"])]

    def results(self, body):
        return [item["output"] for item in body["input"] if item["type"].endswith("_call_output")]

    def is_aside(self, body):
        return "format" in (body.get("text") or {})

    def asks_for_summary(self, prompt):
        return "CONTEXT CHECKPOINT COMPACTION" in prompt

    def events(self, body, reply):
        if isinstance(reply, Say):
            content = [{"type": "output_text", "text": reply.text}]
            item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
        else:
            item = {"call_id": _id("call"), "name": reply.name}
            if reply.namespace:
                item["namespace"] = reply.namespace
            if isinstance(reply.input, str):
                item |= {"type": "custom_tool_call", "id": _id("ctc"), "input": reply.input}
            else:
                item |= {"type": "function_call", "id": _id("fc"), "arguments": json.dumps(reply.input)}
        response = {"id": _id("resp")}
        usage = {"input_tokens": reply.input_tokens, "output_tokens": 10, "total_tokens": reply.input_tokens + 10}
        yield "response.created", {"response": response}
        yield "response.output_item.done", {"item": item}
        yield "response.completed", {"response": response | {"usage": usage}}


BY_ROUTE = {"/v1/messages": Messages(), "/v1/responses": Responses()}


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _id(prefix):
    return f"{prefix}_{uuid4().hex}"
