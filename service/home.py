"""Where the store lives. Hooks import this, so it stays light."""

import os


def find_home(given: "str | os.PathLike[str] | None" = None) -> str:
    home = os.fspath(given) if given else os.environ.get("CONTINUITY_HOME")
    if not home:
        from platformdirs import user_data_dir

        home = user_data_dir("continuity", appauthor=False)
    return os.path.abspath(os.path.expanduser(home))  # noqa: PTH100, PTH111
