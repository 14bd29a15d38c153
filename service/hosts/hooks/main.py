"""The process that a host starts for a hook. It exits 0 whatever happens, since 2 would erase the user's prompt."""

# Every hook imports this, so it does without pathlib and typing.
# ruff: noqa: PTH109, PTH111, PTH118, PTH119
import gc
import json
import os
import re
import sys
from contextlib import suppress

from continuity.analysis.text.documents import MAX_DOCUMENT, LimitError, parse_json, read_whole
from continuity.capture.fault_log import Faults
from continuity.capture.spool import Note, Spool
from continuity.events.errors import ContinuityError
from continuity.events.hosts import BEFORE_EDIT, PLUGIN, WITH_HOOKS
from continuity.home import find_home
from continuity.hosts.hooks.start_worker import wake_worker
from continuity.settings_file import may_be_on

_LONGEST_FIELD = 4096


def run_hook(arguments: list[str]) -> None:
    """Does not return."""
    gc.disable()  # the process is gone before collecting would pay
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # else it reads the metadata of every installed package
    home = None
    try:
        given_home, words = _without_home(arguments)
        home = find_home(given_home)
        _respond(home, words)
    except BaseException as error:
        with suppress(BaseException):
            Faults(home or find_home()).log("hook", error)
    with suppress(BaseException):
        sys.stdout.flush()
    # Neither a thread that still waits for the log nor the interpreter's teardown may keep the host waiting.
    os._exit(0)


def _respond(home: str, words: list[str]) -> None:
    message = _read_message()
    named = next((word for word in words if word in (*WITH_HOOKS, PLUGIN)), None)
    host = _calling_host(message) if named == PLUGIN else named
    if host is None:
        raise ContinuityError(f"name the host: `continuity hook {'` or `continuity hook '.join(WITH_HOOKS)}`")
    if unknown := [word for word in words if word not in ("hook", named)]:
        Faults(home).log("hook", ContinuityError(f"ignored {unknown[0]!r:.40}; run `continuity install` again"))
    note = _note_of(host, message)
    if WITH_HOOKS[host].has_chats:
        _respond_in_chat(home, note, message)
        return
    if WITH_HOOKS[host].restores_at:
        _respond_late(home, note, message)
        return
    if note.event == BEFORE_EDIT:
        from continuity.hosts.hooks.before_edit import edit_context

        tool_input = message.get("tool_input")
        context = edit_context(home, note, tool_input, lambda: named == PLUGIN and _install_answers(home, note))
        _inject(note.event, context)
        return
    if note.event == "SubagentStart":  # it tells nothing of the session's own transcript, so it leaves no note
        if named != PLUGIN or not _install_answers(home, note):
            from continuity.hosts.hooks.subagent_start import subagent_context

            _inject(note.event, subagent_context(home, note, message.get("agent_id")))
        return
    is_start = note.event == "SessionStart"
    answers = is_start or (note.event == WITH_HOOKS[host].prompt_event and may_be_on(home, "inject_on_prompt"))
    if answers and named == PLUGIN and _install_answers(home, note):
        answers = False
    if answers and is_start:
        from continuity.hosts.hooks.session_start import start_session

        start = start_session(home, note)
        _inject(note.event, start.context, start.warning)
        if start.work_left:
            wake_worker(home)
        return
    spool, restore, warning = Spool(home), "", None
    spool.add(note)
    if note.event == WITH_HOOKS[host].prompt_event and (deferred := spool.take_deferred(note.session)):
        from continuity.hosts.hooks.session_start import start_session

        restore, warning, _ = start_session(home, deferred)
    wake_worker(home)
    related = ""
    try:
        if answers:
            from continuity.hosts.hooks.prompt import prompt_context

            related = prompt_context(home, note, message.get("prompt"))
    finally:
        _inject(note.event, "\n".join(filter(None, (restore, related))), warning)


def _respond_in_chat(home: str, note: Note, message: dict[str, object]) -> None:
    """A session that names no chat is recorded, and told nothing."""
    Spool(home).add(note)
    chat, parts = message.get("session_key"), []
    try:
        if note.event == WITH_HOOKS[note.host].prompt_event and isinstance(chat, str) and chat:
            from continuity.hosts.hooks.chat_prompt import chat_context
            from continuity.hosts.hooks.prompt import prompt_context

            parts.append(chat_context(home, note, chat))
            parts.append(prompt_context(home, note, message.get("prompt"), chat))
    finally:
        _inject(note.event, "\n".join(filter(None, parts)))
        wake_worker(home)


def _respond_late(home: str, note: Note, message: dict[str, object]) -> None:
    from continuity.hosts.hooks.late_start import note_start, start_due

    host, spool, restore, related, warning = WITH_HOOKS[note.host], Spool(home), "", "", None
    is_prompt = note.event == host.prompt_event
    if note.event == "SessionStart":
        note_start(spool, note)
    elif note.event in host.restores_at and (start := start_due(spool, note)):
        from continuity.hosts.hooks.session_start import start_session

        restore, warning, _ = start_session(home, start)
    elif is_prompt or note.event not in host.restores_at:
        spool.add(note)
    else:
        return  # each tool call comes here, and a worker for each would cost too much
    wake_worker(home)
    try:
        if is_prompt and may_be_on(home, "inject_on_prompt"):
            from continuity.hosts.hooks.prompt import prompt_context

            related = prompt_context(home, note, message.get("prompt"))
    finally:
        _inject(note.event, "\n".join(filter(None, (restore, related))), warning)


def _calling_host(message: dict[str, object]) -> str | None:
    """By the transcript's name. Variables would mislead, since one host inherits them when another starts it."""
    name = os.path.basename(str(message.get("transcript_path") or ""))
    patterns = ((host.name, host.transcript_name) for host in WITH_HOOKS.values())
    return next((host for host, pattern in patterns if pattern and re.fullmatch(pattern, name)), None)


def _install_answers(home: str, note: Note) -> bool:
    """Hooks that share a home agree through its log. Across two homes, the plugin leaves the answer to the install."""
    from pathlib import Path

    from continuity.hosts.install.entries import is_installed_for_another_home

    return is_installed_for_another_home(note.host, note.event, Path(note.directory), home)


def _without_home(arguments: list[str]) -> tuple[str | None, list[str]]:
    home, others, rest = None, [], iter(arguments)
    for word in rest:
        name, equals, value = word.partition("=")
        if name == "--home":
            home = value if equals else next(rest, None)
        else:
            others.append(word)
    return home, others


def _read_message() -> dict[str, object]:
    try:
        data = b"" if sys.stdin is None or sys.stdin.isatty() else read_whole(sys.stdin.buffer, MAX_DOCUMENT)
        with suppress(json.JSONDecodeError, UnicodeError):
            message = parse_json(data.decode(json.detect_encoding(data), "surrogateescape"), strict=False)
            if isinstance(message, dict):
                return message
    except LimitError as error:
        raise ContinuityError(f"the host's message on stdin is ignored: {error}") from None
    raise ContinuityError(f"expected the host's JSON object on stdin, and found {len(data)} bytes that are none")


def _note_of(host: str, message: dict[str, object]) -> Note:
    def field(name: str) -> str | None:
        value = message.get(name)
        return value if isinstance(value, str) and 0 < len(value) <= _LONGEST_FIELD and "\0" not in value else None

    event, session, transcript = field("hook_event_name"), field("session_id"), field("transcript_path")
    if not event or not session:
        raise ContinuityError("the host's message has no hook_event_name or no session_id")
    directory = field("cwd") or os.getcwd()
    if transcript:
        transcript = os.path.join(directory, os.path.expanduser(transcript))
    cause = field("source") if event == "SessionStart" else field("reason") if event == "SessionEnd" else None
    return Note(host, event, session, directory, transcript, cause)


def _inject(event: str, context: str, warning: str | None = None) -> None:
    """The context goes to the agent, the warning to the user. The JSON is ASCII, so no code page can spoil it."""
    if context:
        output = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
        sys.stdout.write(json.dumps(output | ({"systemMessage": warning} if warning else {})) + "\n")
