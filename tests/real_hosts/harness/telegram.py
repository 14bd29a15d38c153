"""A stand-in for Telegram's Bot API, through which several people can write to OpenClaw."""

import json
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Condition, Event, Thread
from typing import NamedTuple

TOKEN = "1000:made-up-token"
_BOT = {"id": 1000, "is_bot": True, "first_name": "Bot", "username": "scripted_bot"}


class Person(NamedTuple):
    id: int
    name: str


class Telegram:
    def __init__(self, listener):
        self.url = "http://{}:{}".format(*listener.getsockname())
        self.is_polled = Event()
        self.sent = []  # each message of the bot's, as its chat's id and its text
        self._updates, self._ids, self._arrival = [], count(1), Condition()
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket, self._server.telegram = listener, self
        Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def write(self, person, text, group=None):
        chat = {"id": group, "type": "group", "title": "Crew"} if group else {"id": person.id, "type": "private"}
        sender = {"id": person.id, "is_bot": False, "first_name": person.name}
        message = {"message_id": next(self._ids), "date": int(time.time()), "chat": chat, "from": sender, "text": text}
        if text.startswith("/"):
            message["entities"] = [{"type": "bot_command", "offset": 0, "length": len(text.split()[0])}]
        with self._arrival:
            self._updates.append({"update_id": message["message_id"], "message": message})
            self._arrival.notify_all()

    def answer(self, method, fields):
        if method == "getUpdates":
            self.is_polled.set()
            with self._arrival:
                return self._arrival.wait_for(lambda: self._since(fields.get("offset") or 0), timeout=2)
        if method in ("sendMessage", "editMessageText"):
            chat = int(fields["chat_id"])
            self.sent.append((chat, fields["text"]))
            return {"message_id": next(self._ids), "date": int(time.time()), "chat": {"id": chat}, "from": _BOT}
        return {"getMe": _BOT, "getWebhookInfo": {"url": ""}}.get(method, True)

    def _since(self, offset):
        return [update for update in self._updates if update["update_id"] >= offset]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fields = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        result = self.server.telegram.answer(self.path.partition("?")[0].rpartition("/")[2], fields)
        data = json.dumps({"ok": True, "result": result}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        with suppress(ConnectionError):  # the gateway drops a poll when it stops
            self.wfile.write(data)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
