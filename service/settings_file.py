"""How a setting is spelled in `<home>/config.toml` and in the environment, and a hook's quick look at one."""

# Every hook imports this, so it does without pathlib and typing.
# ruff: noqa: PTH118, PTH123
import os

from continuity.analysis.text.documents import MAX_SETTINGS

FILE_NAME = "config.toml"


def setting_name(key: str) -> str:
    """A key in the file may have any case, and hyphens for underscores."""
    return key.lower().replace("-", "_")


def from_environment(name: str) -> str | None:
    return os.environ.get(f"CONTINUITY_{name.upper()}")


def split_commas(value: object) -> object:
    """A list may be given as one string."""
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def may_be_on(home: str, name: str) -> bool:
    """Whether a switch that is off by default is worth loading the settings for, which takes ten hooks' time."""
    if variable := from_environment(name):
        return variable.lower() not in ("0", "false", "no", "off")
    try:
        with open(os.path.join(home, FILE_NAME), "rb") as file:
            # Names are ASCII. This drops a byte-order mark, and the zeros with which UTF-16 pads each letter.
            text = file.read(MAX_SETTINGS).replace(b"\0", b"").decode("ascii", "ignore")
    except OSError:
        return False
    lines = (line.partition("=") for line in text.splitlines())
    return any(
        setting_name(key.strip(" \t'\"")) == name and not value.lstrip().startswith("false") for key, _, value in lines
    )
