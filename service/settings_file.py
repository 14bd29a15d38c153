"""How a setting is spelled in `<home>/config.toml` and in the environment, and a hook's quick look at one."""

# Every hook imports this, so it does without pathlib and typing.
# ruff: noqa: PTH118, PTH123
import os
import re

from continuity.analysis.text.documents import MAX_SETTINGS, LimitError, check_toml, exhaustion_as_limit, read_file
from continuity.events.errors import ContinuityError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

FILE_NAME = "config.toml"


def setting_name(key: str) -> str:
    """A key in the file may have any case, and hyphens for underscores."""
    return key.lower().replace("-", "_")


def from_environment(name: str) -> str | None:
    return os.environ.get(f"CONTINUITY_{name.upper()}")


def split_commas(value: object) -> object:
    """A list may be given as one string."""
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def is_off(value: object) -> bool:
    return str(value).lower() in ("0", "false", "f", "no", "n", "off")


def may_be_on(home: str, name: str) -> bool:
    """Whether a switch that is off by default is worth loading the settings for, which takes ten hooks' time."""
    if variable := from_environment(name):
        return not is_off(variable)
    try:
        return any(key == name and not value.startswith("false") for key, value in _glance(home))
    except OSError:
        return False


def read_plainly(home: str, names: tuple[str, ...]) -> dict[str, object]:
    """Those of the settings that are given, unchecked. The file is parsed only if it has one of them."""
    is_in_file = any(key in names for key, _ in _glance(home))
    given = read_settings(os.path.join(home, FILE_NAME)) if is_in_file else {}
    return given | {name: value for name in names if (value := from_environment(name))}


def read_settings(path: "Path | str") -> dict[str, object]:
    import tomllib

    try:
        data = read_file(path, MAX_SETTINGS)
        # Plain ASCII spares a hook the tenth of a second that the detector takes to load.
        if re.fullmatch(rb"(?:[\t\n -~]|\r\n)*+", data):
            text = data.decode()
        else:
            from continuity.analysis.text.decoding import decode_text

            text = decode_text(data)
        check_toml(text)
        with exhaustion_as_limit():
            table = tomllib.loads(text)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise ContinuityError(f"cannot read {path} ({error.strerror}); check its permissions") from None
    except LimitError as error:
        raise ContinuityError(f"cannot read {path} ({error}); repair it") from None
    except ValueError as error:
        raise ContinuityError(f"{path} is not valid TOML: {error}") from None
    return {setting_name(key): value for key, value in table.items()}


def _glance(home: str) -> list[tuple[str, str]]:
    """What stands before and after the `=` of each line."""
    try:
        with open(os.path.join(home, FILE_NAME), "rb") as file:
            # Names are ASCII. This drops a byte-order mark, and the zeros with which UTF-16 pads each letter.
            text = file.read(MAX_SETTINGS).replace(b"\0", b"").decode("ascii", "ignore")
    except (FileNotFoundError, NotADirectoryError):
        return []
    lines = (line.partition("=") for line in text.splitlines())
    return [(setting_name(key.strip(" \t'\"")), value.lstrip()) for key, _, value in lines]
