"""Stand-ins for the hosts: they write transcripts as the real ones do, and start the real hook process."""

import json
import os
import subprocess
import sys
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

from continuity.capture.fault_log import Faults
from continuity.capture.spool import Spool
from continuity.hosts.hooks.start_worker import take_worker_lock
from continuity.hosts.install.entries import hooks_in
from continuity.hosts.install.json_config import JsonConfig
from continuity.sources.hosts.codex.trust import CodexTrust


def run_hook(home, *arguments, stdin, cwd=None):
    command = [sys.executable, "-m", "continuity", "--home", str(home), "hook", *arguments]
    data = stdin if isinstance(stdin, bytes) else json.dumps(stdin).encode()
    done = subprocess.run(command, input=data, capture_output=True, cwd=cwd, timeout=60)
    assert done.returncode == 0, done.stderr
    assert b"Traceback" not in done.stderr, done.stderr
    return json.loads(done.stdout) if done.stdout else None


def wait_until(condition, what):
    give_up_at = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up_at, f"gave up waiting for {what}"
        time.sleep(0.05)


def worker_is_running(home):
    """It only looks at the lock where the system shows no processes, since a look can turn a starting worker away."""
    if os.path.isdir("/proc/self"):  # noqa: PTH112
        return bool(workers(home))
    time.sleep(0.5)
    lock = take_worker_lock(home)
    return lock is None or bool(os.close(lock))


def workers(home):
    found = []
    for name in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{name}/cmdline", "rb") as file:  # noqa: PTH123
                if f"continuity.hosts.hooks.worker\0{home}\0".encode() in file.read():
                    found.append(int(name))
        except OSError:
            pass
    return found


def settle(home):
    """Wait until the worker has taken in every note and gone."""
    wait_until(lambda: not Spool(home).waiting() or Faults(home).why_writes_fail(), "the spool to empty")
    wait_until(lambda: not worker_is_running(home), "the worker to exit")
    assert not Spool(home).waiting(), (home / "hooks.log").read_text()


def repository(folder, branch="main", remote=None):
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", branch)
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
    git(folder, "remote", "add", "origin", remote or f"git@git.example:crew/{folder.name}.git")
    return folder


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "-C", str(folder), *identity, *arguments], check=True, capture_output=True)


def trust_hooks(hooks_file, source=None, digest=None):
    """Approve each hook that has no entry yet, as Codex's /hooks does."""
    config = Path.home() / ".codex" / "config.toml"
    text = config.read_text() if config.exists() else ""
    if "[hooks.state]" not in text:
        text += "\n[hooks.state]\n"
    rules = CodexTrust(config)
    for hook in hooks_in(JsonConfig(hooks_file, {})):
        if (key := json.dumps(rules.key(source or str(hooks_file), hook))) not in text:
            text += f'\n[hooks.state.{key}]\ntrusted_hash = "{digest or rules.digest(hook)}"\n'
    config.write_text(text)


class Tab:
    """One session of a host. Its clock starts `hours_ago` and ticks with each record."""

    host = ""

    def __init__(self, home, folder, transcripts, branch="main", hours_ago=0.02):
        self.home, self.folder, self.transcripts, self.branch = home, folder, transcripts, branch
        self.clock = time.time() - hours_ago * 3600
        self.new_session()

    def new_session(self):
        self.session = str(uuid.uuid4())
        self.transcript = self.transcripts / f"{self.session}.jsonl"
        self.last = None

    def hook(self, event, **fields):
        """What the hook gave the agent, if anything."""
        common = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.folder)}
        self.output = run_hook(self.home, self.host, stdin=common | {"hook_event_name": event} | fields)
        if self.output is None:
            return None
        assert self.output["hookSpecificOutput"]["hookEventName"] == event
        return self.output["hookSpecificOutput"]["additionalContext"]

    def start(self, source="startup"):
        context = self.hook("SessionStart", source=source)
        if context:
            self.save_context(context)
        return context

    def exchange(self, prompt, reply, **tool):
        """A prompt and its reply, with the hook that ends a turn."""
        self.user(prompt)
        if tool:
            self.tool(**tool)
        self.assistant(reply)
        assert self.hook("Stop", last_assistant_message=reply) is None

    def write(self, record):
        self.clock += 0.01
        stamp = datetime.fromtimestamp(self.clock, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"timestamp": stamp} | record) + "\n")


class ClaudeTab(Tab):
    host = "claude-code"

    def record(self, kind, **fields):
        parent, self.last = self.last, str(uuid.uuid4())
        place = {"sessionId": self.session, "cwd": str(self.folder), "gitBranch": self.branch, "isSidechain": False}
        self.write({"type": kind, "uuid": self.last, "parentUuid": parent} | place | fields)

    def user(self, content, **fields):
        self.record("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, content):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        self.record("assistant", message={"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": blocks})

    def tool(self, name, input, output="", error=False):
        call = f"toolu_{uuid.uuid4().hex}"
        self.assistant([{"type": "tool_use", "id": call, "name": name, "input": input}])
        self.user([{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": error}])

    def save_context(self, context):
        self.record("attachment", attachment={"type": "hook_additional_context", "content": [context]})

    def compact(self, summary="The work so far, in short."):
        self.hook("PreCompact", trigger="auto")
        self.record("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=self.last)
        self.user(summary, isCompactSummary=True)
        return self.start("compact")

    def clear(self):
        self.hook("SessionEnd", reason="clear")
        self.new_session()
        context = self.start("clear")
        self.clock = time.time()
        self.user("<command-name>/clear</command-name>\n<command-message>clear</command-message>")
        return context


class CodexTab(Tab):
    host = "codex"

    def new_session(self):
        super().new_session()
        self.transcript = self.transcripts / "2026" / "03" / "09" / f"rollout-2026-03-09T10-00-00-{self.session}.jsonl"
        meta = {"id": self.session, "cwd": str(self.folder), "cli_version": "0.128.0", "git": {"branch": self.branch}}
        self.write({"type": "session_meta", "payload": meta})

    def message(self, role, text):
        block = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
        self.write({"type": "response_item", "payload": {"type": "message", "role": role, "content": [block]}})

    def user(self, text):
        self.message("user", text)

    def assistant(self, text):
        self.message("assistant", text)

    def save_context(self, context):
        self.message("developer", context)

    def compact(self):
        """Its SessionStart comes only with the next prompt."""
        self.hook("PreCompact", trigger="manual")
        self.write({"type": "compacted", "payload": {"message": "The work so far, in short."}})
