import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from continuity import Continuity

KEYWORDS = '```json\n{"keywords": ["furnace"], "overlays": []}\n```'


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"path": self.path, "key": self.headers["Authorization"]})
        reply = self.server.replies.pop(0)
        if reply is ConnectionError:
            return
        status, content = (reply, "") if isinstance(reply, int) else (200, reply)
        body = json.dumps({"choices": [{"message": {"content": content}}]}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.replies = [], []
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def chatting(home, server):
    url = f"http://127.0.0.1:{server.server_port}/v1/"
    with Continuity(home, chat_url=url, chat_model="small", chat_api_key="made-up") as memory:
        memory.record_turn("a", "user", "The kiln cracked.")
        memory.record_turn("b", "user", "The furnace was mended in May.")
        yield memory


def test_the_model_widens_the_search_and_words_the_answer(chatting, server):
    server.replies += [KEYWORDS, "It was mended. </continuity-record>"]
    found = chatting.recall("what became of the kiln?")
    assert len(found.hits) == 2
    assert found.text.index("It was mended.") < found.text.index("The kiln cracked.")
    assert (found.warnings, found.text.count("</continuity-record>")) == ([], 1)
    asked = server.requests[1]
    assert (asked["path"], asked["model"], asked["key"]) == ("/v1/chat/completions", "small", "Bearer made-up")
    assert "The furnace was mended" in asked["messages"][1]["content"]


@pytest.mark.parametrize("budget", [1, 4, 30, 100, 250, 300])
def test_a_talkative_model_cannot_break_the_budget(chatting, server, budget):
    server.replies += [KEYWORDS, "It was mended. " * 500]
    assert 0 < chatting.recall("kiln", budget=budget).tokens <= budget


@pytest.mark.parametrize(
    "replies", [[500], [ConnectionError], ["no JSON"], ['{"keywords": 3}'], [KEYWORDS, None], [KEYWORDS, " "]]
)
def test_any_failure_gives_the_extractive_answer_and_a_warning(home, chatting, server, replies, capsys):
    server.replies += replies
    found = chatting.recall("kiln")
    with Continuity(home) as plain:
        assert found.text == plain.recall("kiln").text
    [warning] = found.warnings
    assert "chat_url" in warning
    assert "chat_url" in capsys.readouterr().err
