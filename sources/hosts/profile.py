"""All that can differ between hosts. Each host's folder has a subclass, which overrides what applies to it."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from continuity.events.hosts import HOSTS

if TYPE_CHECKING:
    from continuity.sources.reader import Reader

# The value under these keys in a JSON or TOML file, or None: `setting(path, "features", "hooks")`.
LookUp = Callable[..., Any]


class Location(NamedTuple):
    """Where a host keeps its history."""

    host: str
    root: Path
    patterns: tuple[str, ...]
    but_not: str | None = None  # what the name of a file has that matches, and is no history

    def files(self) -> list[Path]:
        paths = (path for pattern in self.patterns for path in self.root.glob(pattern))
        return sorted(path for path in paths if path.is_file() and not (self.but_not and self.but_not in path.name))


class SettingsFiles(NamedTuple):
    """What `install` edits, for the user or for one project."""

    hooks: Path  # JSON
    servers: Path  # JSON or TOML, by its suffix
    next_step: str  # what the person has to do afterwards


class PluginFolder(NamedTuple):
    """Where `install` puts the plugin that this package ships for a host. It is for the user, in all projects."""

    folder: Path
    next_step: str  # what the person has to do afterwards
    settings: Path | None = None  # JSON, for a host that does not run a plugin just for being in that folder
    entries: tuple[tuple[tuple[str, ...], bool | str], ...] = ()  # set there: the keys that lead to a value, and it
    allow_list: tuple[str, ...] = ()  # the keys of a list there which, unless empty, must have the folder's name


class ContextStart(NamedTuple):
    """Why the model's context of a chat begins where it does, and when."""

    cause: Literal["startup", "clear", "expiry", "compact"]
    at: int | None = None


class Launch(NamedTuple):
    """What a plugin's manifest may have to say."""

    command: list[str]  # runs Continuity on its home; a subcommand follows
    hook_line: str  # for a shell
    events: Mapping[str, int]  # the row's
    version: str


class Plugin(NamedTuple):
    """A plugin that a host's settings enable."""

    settings: Path  # the file that enables it
    folder: Path | None  # the host's copy of it; None if that is gone
    key: str  # its name, an @, and its marketplace


class Hook(NamedTuple):
    """One hook in a hooks file, and its position there."""

    event: str
    group: int
    place: int  # within its group
    matcher: Any
    handler: dict[str, Any]


class HookTrust(ABC):
    """Where a host that runs only approved hooks notes each approval."""

    table: tuple[str, ...]  # the keys that lead to the entries in `file`
    digest_field: str
    remedy: str  # for hooks that it skips

    def __init__(self, file: Path) -> None:
        self.file = file  # TOML

    @abstractmethod
    def key(self, source: str, hook: Hook) -> str:
        """The name of a hook's entry. `source` names the hook's file."""

    @abstractmethod
    def plugin_source(self, plugin: Plugin, hooks_file: str) -> str:
        """How keys name a hooks file within a plugin's folder."""

    @abstractmethod
    def digest(self, hook: Hook) -> str:
        """What the entry holds if the hook was approved as it is now."""


class Profile:
    # History.

    shares_format = False  # other hosts write its format too, so their readers are asked first
    own_folder: str | None = None  # the name of its folders, in which most Markdown is no handoff
    instructions_name: str | None = None  # the lower-case stem of its standing instructions, which are no handoff
    index_name: str | None = None  # a file beside its transcripts; when that changes, they are read again
    trace_field: str | None = None  # marks the records of its logs for debugging, which are passed over
    timer_prompt: re.Pattern[str] | None = None  # how a prompt begins that it sends on a timer, through any host

    def locations(self) -> Iterable[Location]:
        """Where a bare `import` looks. They need not exist."""
        return ()

    def readers(self) -> "Iterable[Reader]":
        """Import them here and not at the top of the file, so that only an import pays for them."""
        return ()

    def subagent_transcripts(self, transcript: Path) -> Iterable[Path]:
        """Its subagents' files, and any others to import along with it. The transcript may be another host's."""
        return ()

    resume_words: tuple[str, ...] = ()  # the command that opens an earlier session, whose id follows

    # Install and doctor.

    servers_key = "mcpServers"
    allow_rules_key: tuple[str, ...] = ()  # the list in its hooks' file that lets tools run without a dialog
    new_server_fields: Mapping[str, object] = {}  # what a new entry has beside its command and arguments

    def settings_files(self, project: Path | None) -> SettingsFiles | None:
        """For a host whose hooks are commands in its settings."""
        return None

    def plugin_folder(self) -> PluginFolder | None:
        """For a host that takes a plugin. The files in `plugin/`, beside the profile, are copied there."""
        return None

    def plugin_files(self, launch: Launch) -> Mapping[str, str]:
        """Further files to write there, by their paths from that folder."""
        return {}

    def plugin_faults(self, setting: LookUp) -> Iterable[tuple[str, str]]:
        """The settings that keep it from running that plugin, each as a finding and its remedy."""
        return ()

    def is_present(self) -> bool:
        """Whether `install` finds it on this machine without being told."""
        return any(location.root.is_dir() for location in self.locations())

    def install_faults(self, files: SettingsFiles, setting: LookUp) -> Iterable[tuple[str, str]]:
        """The settings that keep it from running the hooks, each as a finding and its remedy."""
        return ()

    def allow_rule(self, server: str, tool: str) -> str:
        """The entry in that list for one MCP tool."""
        return f"mcp__{server}__{tool}"

    def enabled_plugin(self, name: str, setting: LookUp) -> Plugin | None:
        """The plugin of that name, from any marketplace, if it is enabled for the user or the working directory."""
        return None

    def hook_trust(self) -> HookTrust | None:
        """None for a host that runs every hook in its settings."""
        return None

    # Hooks and MCP.

    context_tokens = 2_500  # it cuts what a hook gives the agent beyond this
    clear_end_reasons: tuple[str | None, ...] = ()  # besides `clear`, what its SessionEnd may give for a /clear
    late_end_seconds = 0  # how long after a session was left its SessionEnd may come
    restores_before_compacting = False  # it runs SessionStart before it writes the compaction to the transcript
    project_variable: str | None = None  # in which it tells an MCP server the project's folder

    def find_transcript(self, session_id: str) -> Path | None:
        """For a hook's message that names none."""
        return None

    def active_period(self, transcript: Path) -> tuple[float, float] | None:
        """When a session began and when it last had a message, in epoch seconds. Only `late_end_seconds` needs it."""
        return None

    def context_start(self, transcript: Path, session_id: str) -> ContextStart:
        """For a host with chats."""
        return ContextStart("startup")

    def compactions_in(self, transcript: Path) -> int:
        """For a host whose row has `restores_at`. It is asked at each of those events, so it must be quick."""
        return 0

    def may_hide_rewind(self, transcript: Path) -> bool:
        """At a compaction's SessionStart: whether a rewind may be unwritten, so that the restore must wait."""
        return False


def profile_of(name: str) -> Profile:
    """A name that is not in the table, such as one in a newer version's note, gets the defaults."""
    if all(host.name != name for host in HOSTS):
        return Profile()
    profile: Profile = import_module(f"{package_of(name)}.profile").PROFILE
    return profile


def package_of(name: str) -> str:
    return f"{__package__}.{name.replace('-', '_')}"


def profiles() -> list[Profile]:
    return [profile_of(host.name) for host in HOSTS]


def project_folder() -> str | None:
    """The project's folder, if the host that started this process names it in a variable."""
    variables = filter(None, (profile.project_variable for profile in profiles()))
    return next(filter(None, map(os.environ.get, variables)), None)


def plugins_named(name: str, table: object) -> dict[str, Any]:
    """Those entries of a host's table of plugins whose key is the name, an @, and any marketplace."""
    entries = table.items() if isinstance(table, dict) else ()
    return {key: value for key, value in entries if key.startswith(f"{name}@")}


def moved(variable: str, default: Path) -> Path:
    """A host's folder or file, which that environment variable can put elsewhere."""
    return Path(os.environ.get(variable) or default).expanduser().absolute()
