"""`continuity serve` in a process of its own, on a free loopback port."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote


class Server(NamedTuple):
    home: Path
    link: str
    process: subprocess.Popen[str]

    @property
    def url(self) -> str:
        return self.link.partition("/#")[0]

    @property
    def token(self) -> str:
        return unquote(self.link.partition("#token=")[2])

    @property
    def authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}


@contextmanager
def serving(home: Path, *options: str, **settings: str) -> Iterator[Server]:
    """Only `settings` reach the server, and none of the caller's own."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CONTINUITY_")}
    environment |= {f"CONTINUITY_{name.upper()}": value for name, value in settings.items()}
    command = [sys.executable, "-m", "continuity", "--home", str(home), "serve", "--port", "0", *options]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            link = process.stdout.readline().strip()
            if not link:
                raise RuntimeError("`continuity serve` ended without printing its link")
            yield Server(home, link, process)
        finally:
            process.terminate()
            try:
                process.wait(120)
            finally:
                process.kill()
