"""A real HTTP server that speaks the OpenAI embeddings format, with a vector made from each text's words."""

import gzip
import json
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def word_vector(text, width=768):
    vector = [0.01] * width
    for word in text.lower().split():
        vector[zlib.crc32(word.encode()) % width] += 1
    return vector


def by_words(texts):
    """The rows come last first, since only `index` promises an order."""
    return 200, {"data": [{"index": i, "embedding": word_vector(text)} for i, text in enumerate(texts)][::-1]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"path": self.path, "authorization": self.headers["Authorization"]})
        self._reply(*self.server.answer(request.get("input")))

    def do_GET(self):
        self.server.requests.append({"path": self.path})
        self._reply(404, {})

    do_HEAD = do_GET

    def _reply(self, status, answer, headers=()):
        body = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        if "/packed/" in self.path:
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def embeddings_server(answer=by_words):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests, server.url = answer, [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
