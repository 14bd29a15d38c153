"""The bearer token: the one that the environment gives, else one that is generated into the home and kept."""

import os
import re
import secrets
from pathlib import Path

from filelock import FileLock

from continuity.analysis.text.decoding import decode_text
from continuity.analysis.text.documents import MAX_SETTINGS, LimitError, read_file
from continuity.events.errors import ContinuityError
from continuity.projections.disk.atomic import write_atomically

_FITS_A_HEADER = re.compile(r"[!-~]+")


def find_token(home: Path) -> str:
    if given := os.environ.get("CONTINUITY_TOKEN", "").strip():
        return _checked(given, "CONTINUITY_TOKEN")
    path = home / "token"
    # Two servers that start together must agree on the one token that the file will hold.
    with FileLock(home / ".continuity-token.lock"):
        if not (path.exists() and _read(path)):
            write_atomically(path, f"{secrets.token_urlsafe(32)}\n".encode())
        return _checked(_read(path), str(path))


def _read(path: Path) -> str:
    try:
        return decode_text(read_file(path, MAX_SETTINGS)).strip()
    except LimitError as error:
        raise ContinuityError(f"{path} is {error}; delete it, and a new token is made") from None


def _checked(token: str, origin: str) -> str:
    if not _FITS_A_HEADER.fullmatch(token):
        raise ContinuityError(f"the token in {origin} cannot be sent in a header; use ASCII with no spaces")
    return token
