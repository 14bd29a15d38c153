"""The hosts, by the names that the log records. Each is one row here and one folder in `sources/hosts/`."""

# Every hook imports this, so it imports nothing.


class Host:
    """What every layer may know of a host. The rest is the `PROFILE` in its folder's `profile.py`."""

    def __init__(
        self,
        name: str,  # on the command line and in the log; with underscores for hyphens, also the folder's
        title: str,
        events: dict[str, int] | None = None,  # those that its hook gets, with the seconds that the host waits
        prompt_event: str | None = None,  # the one among them that carries a prompt
        transcript_name: str | None = None,  # a pattern, by which the plugin's hook tells that this host called it
        has_chats: bool = False,  # each session may be with another person, and its hook is told the session's key
        restores_at: tuple[str, ...] = (),  # the events that give the restore, where its SessionStart cannot
    ) -> None:
        self.name, self.title, self.events, self.prompt_event = name, title, events or {}, prompt_event
        self.transcript_name, self.has_chats, self.restores_at = transcript_name, has_chats, restores_at


BEFORE_EDIT = "PreToolUse"
# The tools that an event's hook is for. Codex reports every patch as `apply_patch`, also in a script or a command.
MATCHERS = {BEFORE_EDIT: "Edit|Write|MultiEdit|NotebookEdit|apply_patch"}

# Codex allows a SessionEnd hook 3 seconds at most.
_EVENTS = {"SessionStart": 15, "UserPromptSubmit": 15, "Stop": 15, "PreCompact": 15, "SessionEnd": 3}
# An install from before these were added lacks them, and still records and restores.
LATER_EVENTS = {"SubagentStart": 15, BEFORE_EDIT: 10}
_EVENTS |= LATER_EVENTS

# What a plugin in JavaScript sends, under the names that Claude Code's hooks have.
_FROM_PLUGIN = {"SessionStart": 15, "UserPromptSubmit": 15, "Stop": 3, "PostCompact": 3, "SessionEnd": 3}

HOSTS = (
    Host("claude-code", "Claude Code", _EVENTS, "UserPromptSubmit", transcript_name=r"(?!rollout-).+"),
    Host("codex", "Codex", _EVENTS, "UserPromptSubmit", transcript_name=r"(rollout-.+)?"),  # it may name none
    Host("pi", "pi", _FROM_PLUGIN, "UserPromptSubmit"),
    Host("openclaw", "OpenClaw", {"UserPromptSubmit": 15, "Stop": 15}, "UserPromptSubmit", has_chats=True),
    Host(
        "gemini-cli",
        "Gemini CLI",
        {"SessionStart": 15, "BeforeAgent": 15, "AfterTool": 15, "AfterAgent": 3, "SessionEnd": 3},
        "BeforeAgent",
        restores_at=("BeforeAgent", "AfterTool"),
    ),
    Host(
        "opencode",
        "OpenCode",
        {"SessionStart": 15, "SubagentStart": 15, "UserPromptSubmit": 15, "Stop": 3},
        "UserPromptSubmit",
    ),
)

WITH_HOOKS = {host.name: host for host in HOSTS if host.events}

PLUGIN = "plugin"  # stands for the host in the plugin's hooks, since one file serves several


def host_titles() -> str:
    """For a message: "A, B or C"."""
    *others, last = (host.title for host in HOSTS)
    return f"{', '.join(others)} or {last}"


def title_of(name: str) -> str:
    """A runtime's own name, or a newer version's host, stands as it is."""
    return next((host.title for host in HOSTS if host.name == name), name)
