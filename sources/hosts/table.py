"""The hosts. Each is one row here and one folder beside this file, and no other code names one."""

# Every hook imports this, so it does without pathlib and typing, and a folder is loaded only when it is asked for.
import os
from functools import cached_property
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.sources.hosts.profile import Profile


class Host:
    """What a hook must know before it loads anything. The rest is the `PROFILE` in the folder's `profile.py`."""

    def __init__(
        self,
        name: str,  # on the command line and in the log; with underscores for hyphens, also the folder's
        title: str,
        events: dict[str, int] | None = None,  # those that `install` hooks, with the seconds that the host waits
        prompt_event: str | None = None,  # the one among them that carries a prompt
    ) -> None:
        self.name, self.title, self.events, self.prompt_event = name, title, events or {}, prompt_event

    @cached_property
    def profile(self) -> "Profile":
        profile: Profile = import_module(f"{__package__}.{self.name.replace('-', '_')}.profile").PROFILE
        return profile


# Codex allows a SessionEnd hook 3 seconds at most.
_EVENTS = {"SessionStart": 15, "UserPromptSubmit": 15, "Stop": 15, "PreCompact": 15, "SessionEnd": 3}

HOSTS = (
    Host("claude-code", "Claude Code", _EVENTS, "UserPromptSubmit"),
    Host("codex", "Codex", _EVENTS, "UserPromptSubmit"),
    Host("pi", "pi"),
    Host("openclaw", "OpenClaw"),
)

WITH_HOOKS = {host.name: host for host in HOSTS if host.events}


def profiles() -> "list[Profile]":
    return [host.profile for host in HOSTS]


def profile_of(name: str) -> "Profile":
    """A name that is not in the table, such as one in a newer version's note, gets the defaults."""
    from continuity.sources.hosts.profile import Profile

    return next((host.profile for host in HOSTS if host.name == name), Profile())


def host_titles() -> str:
    """For a message: "A, B or C"."""
    *others, last = (host.title for host in HOSTS)
    return f"{', '.join(others)} or {last}"


def project_folder() -> str | None:
    """The project's folder, if the host that started this process names it in a variable."""
    variables = filter(None, (profile.project_variable for profile in profiles()))
    return next(filter(None, map(os.environ.get, variables)), None)
