"""The first process in a sandbox's network namespace, which it keeps alive until its input closes.

It brings loopback up and hands the tests a socket that listens there for each byte that they send. A socket stays in
the namespace where it was made, so the scripted model can run in the tests' own process.
"""

import socket
import subprocess

if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with socket.socket(fileno=0) as tests:
        while tests.recv(1):
            with socket.create_server(("127.0.0.1", 0)) as listener:
                socket.send_fds(tests, [b"ready"], [listener.fileno()])
