"""The providers' wire formats: how to read a request, and the events that stream a reply."""

import json
import re
from uuid import uuid4

from tests.real_hosts.harness.replies import Say


class WireFormat:
    content_type = "text/event-stream"

    def readable(self, body):
        return body

    def chunks(self, body, reply):
        for name, fields in self.events(body, reply):
            yield f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n"


class Messages(WireFormat):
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


class Responses(WireFormat):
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


class ChatCompletions(WireFormat):
    """OpenAI's Chat Completions API, for pi, OpenClaw and OpenCode."""

    def prompts(self, body):
        messages = (message for message in body["messages"] if message["role"] == "user")
        texts = (block["text"] for message in messages for block in _blocks(message["content"]) if "text" in block)
        # OpenClaw follows a prompt with a message of its own, which quotes earlier prompts.
        return [text for text in texts if not text.startswith("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>")]

    def results(self, body):
        return [message["content"] for message in body["messages"] if message["role"] == "tool"]

    def is_aside(self, body):
        return not body.get("tools")

    def asks_for_summary(self, prompt):
        return re.search(
            r"conversation to summarize|messages above are (NEW|earlier)|anchored summary|<prior-summary>", prompt
        )

    def chunks(self, body, reply):
        if isinstance(reply, Say):
            delta, stop = {"content": reply.text}, "stop"
        else:
            function = {"name": reply.name, "arguments": json.dumps(reply.input)}
            call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
            delta, stop = {"tool_calls": [call]}, "tool_calls"
        chunk = {"id": _id("chat"), "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
        usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": 10, "total_tokens": reply.input_tokens + 10}
        yield _data(chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]})
        yield _data(chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage})
        yield "data: [DONE]\n\n"


class GenerateContent(WireFormat):
    """Google's Gemini API, where a reply comes whole."""

    content_type = "application/json"

    def readable(self, body):
        """Gemini CLI escapes the angle brackets in a hook's text."""
        return json.loads(json.dumps(body).replace("&lt;", "<").replace("&gt;", ">"))

    def prompts(self, body):
        parts = (part for content in body["contents"] if content["role"] == "user" for part in content["parts"])
        return [part["text"] for part in parts if "text" in part]

    def results(self, body):
        parts = (part for content in body["contents"] for part in content["parts"])
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    def is_aside(self, body):
        return not any(tool.get("functionDeclarations") for tool in body.get("tools") or ())

    def asks_for_summary(self, prompt):
        return re.search(r"[Gg]enerate .{0,40}<state_snapshot>|evaluate the <state_snapshot>", prompt)

    def chunks(self, body, reply):
        yield json.dumps(self.response(reply))

    def response(self, reply):
        is_text = isinstance(reply, Say)
        part = {"text": reply.text} if is_text else {"functionCall": {"name": reply.name, "args": reply.input}}
        usage = {"promptTokenCount": reply.input_tokens, "totalTokenCount": reply.input_tokens + 10}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return {"candidates": [candidate], "usageMetadata": usage | {"candidatesTokenCount": 10}}


class StreamGenerateContent(GenerateContent):
    content_type = WireFormat.content_type

    def chunks(self, body, reply):
        yield _data(self.response(reply))


# By how a route ends, since Google's has the model's name in it.
BY_ROUTE = {
    "/v1/messages": Messages(),
    "/v1/responses": Responses(),
    "/v1/chat/completions": ChatCompletions(),
    ":generateContent": GenerateContent(),
    ":streamGenerateContent": StreamGenerateContent(),
}


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _data(value):
    return f"data: {json.dumps(value)}\n\n"


def _id(prefix):
    return f"{prefix}_{uuid4().hex}"
