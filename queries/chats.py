"""Finds the families that are chats on a messaging channel, where each may be with a different person."""

from continuity.analysis.text.patterns import lazy_pattern
from continuity.queries.scope import Scope

# OpenClaw's keys, whoever recorded them: `agent:main:main`, `agent:main:telegram:direct:42`, `discord:channel:7`.
_CHAT_KEY = lazy_pattern(r"^agent:[^:]+:.|:(?:direct|dm|group|channel|room):")
_OF_A_CHAT_HOST = "SELECT DISTINCT family FROM sessions WHERE host IN ('openclaw', 'lossless-claw')"
# A session file that was copied out of OpenClaw's folder reads as pi's, but still names its workspace.
_OF_PI = "SELECT DISTINCT family, directory FROM sessions WHERE host = 'pi' AND directory IS NOT NULL"
_WORKSPACE = lazy_pattern(r"[/\\](?:\.openclaw(?:-[^/\\]+)?|clawd)(?:[/\\]|$)")
# Timers and subagents open no segment and record no host. Only OpenClaw has timers, or a key for a subagent.
_WITH_NO_HOST = """SELECT DISTINCT family FROM turns
    WHERE segment IS NULL AND (kind = 'heartbeat' OR family NOT GLOB 'session:*')"""


def chat_families(scope: Scope) -> frozenset[str]:
    """Under every key that they have had."""
    view, names = scope.view, scope.names
    keys = {key for (key,) in view.rows("SELECT family FROM search_threads UNION SELECT family FROM segments") if key}
    keys |= set(map(names.family, keys))
    chats = {names.family(key) for (key,) in view.rows(_OF_A_CHAT_HOST)}
    chats |= {names.family(key) for key, directory in view.rows(_OF_PI) if _WORKSPACE.search(directory)}
    if hostless := {names.family(key) for (key,) in view.rows(_WITH_NO_HOST)}:
        chats |= hostless - {names.family(key) for (key,) in view.rows("SELECT DISTINCT family FROM sessions")}
    chats |= {names.family(key) for key in keys if _CHAT_KEY.search(key)}
    return frozenset(key for key in keys if names.family(key) in chats)


def all_families(scope: Scope) -> frozenset[str]:
    """Every key that anything is stored under."""
    tables = ("search_threads", "segments", "sessions", "handoffs", "turns WHERE segment IS NULL")
    stored = {key for (key,) in scope.view.rows(" UNION ".join(f"SELECT family FROM {each}" for each in tables)) if key}
    return frozenset(stored | set(map(scope.names.family, stored)))
