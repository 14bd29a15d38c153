"""A loopback relay in front of the tests' own cluster, which can drop a connection at a chosen statement."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, port):
        self._server_port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._cut = None
        self.cuts = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_at(self, statement, *, delivered, then=lambda: None):
        """Once: break the connection before the server gets the statement, or before the client gets its answer."""
        self._cut = (statement, delivered, then)

    def close(self):
        _hang_up(self._listener)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(("127.0.0.1", self._server_port)) as server:
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            muted, answered = threading.Event(), threading.Event()
            threading.Thread(target=_answer, args=(server, client, muted, answered), daemon=True).start()
            while data := client.recv(65536):
                if self._cut and self._cut[0] in data:
                    (_, delivered, then), self._cut = self._cut, None
                    muted.set()
                    if delivered:
                        server.sendall(data)
                        answered.wait(10)
                    then()
                    self.cuts += 1
                    break
                server.sendall(data)
            _hang_up(server, client)


def _answer(server, client, muted, answered):
    with contextlib.suppress(OSError):
        while (data := server.recv(65536)) and not muted.is_set():
            client.sendall(data)
    answered.set()
    if not muted.is_set():
        _hang_up(client)


def _hang_up(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
