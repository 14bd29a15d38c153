"""Compares folders' paths, which hosts and systems spell in several ways. Keys keep the spelling that they came in."""

import re
from unicodedata import normalize

_LONG_PATH = re.compile(r"^//\?/(?:(unc)/)?", re.IGNORECASE)
_INSIDE_WSL = re.compile(r"^//wsl(?:\$|\.localhost)/[^/]+", re.IGNORECASE)
_DRIVE = re.compile(r"^(?:/?([A-Za-z]):|/(?:mnt|cygdrive)/([a-z]))(?=/|$)")


def common_spelling(path: str) -> str:
    """Letter case is dropped only on a Windows drive or share, since elsewhere it tells folders apart."""
    path = normalize("NFC", path)
    if not path.startswith("/"):
        path = path.replace("\\", "/")
    path = _INSIDE_WSL.sub("", _LONG_PATH.sub(lambda prefix: "//" if prefix[1] else "", path))
    path, on_drive = _DRIVE.subn(r"\1\2:", path)
    return (path.lower() if on_drive or path.startswith("//") else path).rstrip("/") or "/"


def is_within(path: str, folder: str) -> bool:
    return f"{common_spelling(path)}/".startswith(f"{common_spelling(folder)}/")
