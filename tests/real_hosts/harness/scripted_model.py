"""A model that plays scripts, and keeps the requests so that tests can judge what reached it."""

import json
import re
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from urllib.parse import urlsplit

from tests.real_hosts.harness.replies import Call, Say
from tests.real_hosts.harness.wire_formats import BY_ROUTE, strings_in

SUMMARY = "The model's own summary, which leaves out every detail."

# The MCP server's instructions name the opening tag alone, which starts no record.
_RECORD = re.compile(r"<continuity-record\b(?:(?!<continuity-record\b).)*?</continuity-record>", re.DOTALL)


class Request:
    def __init__(self, wire_format, body):
        self.body = body
        self.text = "\n".join(strings_in(body))
        self.results = ["\n".join(strings_in(result)) for result in wire_format.results(body)]
        self.prompts = [_RECORD.sub("", prompt) for prompt in wire_format.prompts(body)]
        of_tools = (result.partition("<hook_context>")[0] for result in self.results)
        in_results = {record for result in of_tools for record in _RECORD.findall(result)}
        # Each host and model has its own place for a hook's context, so the whole body is searched.
        self.restores = [
            found for text in strings_in(body) for found in _RECORD.findall(text) if found not in in_results
        ]

    @property
    def restore(self):
        """The latest text that a hook gave, or nothing."""
        return self.restores[-1] if self.restores else ""


class ScriptedModel:
    def __init__(self, listener):
        self.url = "http://{}:{}".format(*listener.getsockname())
        self.summaries = 0
        self._scripts = {}
        self._summarised = None
        self._lock = Lock()
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket, self._server.model = listener, self

    def __enter__(self):
        Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def script(self, phrase, *replies):
        """Each reply is played once, while `phrase` is the latest scripted one in a conversation's prompts.

        A reply may be a function of the request. Returns the list that the requests for this phrase are added to.
        """
        with self._lock:
            self._scripts[phrase] = deque(replies), (received := [])
        return received

    def go_on_after_summary(self, phrase):
        """For a compaction in the middle of that phrase's turn, which takes the phrase out of the conversation."""
        self._summarised = phrase

    def answer(self, wire_format, body):
        request = Request(wire_format, body)
        with self._lock:
            if any(map(wire_format.asks_for_summary, request.prompts[-2:])):
                self.summaries += 1
                return Say(SUMMARY)
            if wire_format.is_aside(body):
                return Say("A title")
            conversation = "\n".join(request.prompts)
            phrase = max(
                (known for known in self._scripts if known in conversation), key=conversation.rfind, default=None
            )
            phrase = phrase or (self._summarised if SUMMARY in request.text else None)
            replies, received = self._scripts.get(phrase, ((), []))
            received.append(request)
            reply = _next_reply(replies, request)
        return reply(request) if callable(reply) else reply


def _next_reply(replies, request):
    if replies and isinstance(replies[0], Call) and replies[0].until:
        if not any(replies[0].until in result for result in request.results[-1:]):
            return replies[0]
        replies.popleft()
    return replies.popleft() if replies else Say("Nothing more to do.")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        wire_format = next((each for end, each in BY_ROUTE.items() if urlsplit(self.path).path.endswith(end)), None)
        if wire_format is None:
            self.send_error(404)
            return
        body = wire_format.readable(json.loads(data))
        reply = self.server.model.answer(wire_format, body)
        self.send_response(200)
        self.send_header("Content-Type", wire_format.content_type)
        self.end_headers()
        for chunk in wire_format.chunks(body, reply):
            self.wfile.write(chunk.encode())

    def log_message(self, *_):
        pass
