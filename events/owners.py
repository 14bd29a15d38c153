"""Owners, the end users whom a runtime keeps apart. In the log, each key of an owner's begins with the owner's id."""

import re
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote

from continuity.events.errors import ContinuityError

MAX_OWNER = 200  # characters

_PREFIX = re.compile(r"owner\[[\w.~%@-]+\]:", re.ASCII)


class Owner(NamedTuple):
    prefix: str

    @classmethod
    def named(cls, name: object) -> "Owner":
        """The id is not cleaned or folded as other keys are, so that two ids never become one."""
        name = str(name) if type(name) is int else name
        if not isinstance(name, str) or not name.strip() or len(name) > MAX_OWNER:
            raise ContinuityError(f"owner: expected an id of 1 to {MAX_OWNER} characters, got {name!r:.40}")
        return cls(f"owner[{quote(name, safe='@', errors='surrogatepass')}]:")

    @classmethod
    def of_key(cls, key: str | None) -> "Owner | None":
        match = _PREFIX.match(key or "")
        return cls(match[0]) if match else None

    @property
    def digest(self) -> str:
        return sha256(self.prefix.encode()).hexdigest()[:32]
