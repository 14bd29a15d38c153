import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from continuity.hosts.install.entries import places
from continuity.hosts.install.installer import Installer

EVENTS = {"SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd", "SubagentStart", "PreToolUse"}
LINTER = {"type": "command", "command": "my-continuity hook claude-code"}
SETTINGS = {"model": "large", "note": "naïve", "hooks": {"Stop": [{"hooks": [LINTER]}], "PreToolUse": []}}
CONFIG = (
    '# mine\nmodel = "large"  # for now\n\n[mcp_servers.docs]\ncommand = "docs"\n\n# fast\n[profiles.quick]\nx = 1\n'
)


@pytest.fixture
def user(monkeypatch, tmp_path):
    """A user with both hosts, and with no host on the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in (".claude", ".codex"):
        (Path.home() / name).mkdir()
    return Path.home()


def snapshot(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def commands(path, event):
    return [each["command"] for group in json.loads(path.read_bytes())["hooks"][event] for each in group["hooks"]]


def test_installing_twice_leaves_one_copy_and_uninstalling_the_original(cli, user):
    (user / ".claude/settings.json").write_text(json.dumps(SETTINGS, indent=2))
    (user / ".claude.json").write_text('{"numStartups": 3, "mcpServers": {"docs": {"command": "docs"}}}')
    (user / ".codex/config.toml").write_text(CONFIG)
    original = snapshot(user)

    first = cli("install")
    installed = snapshot(user)
    second = cli("install")

    assert str(user / ".claude/settings.json") in first.stdout
    assert "/hooks" in first.stdout
    assert second.stdout.count("already installed") == 2
    assert snapshot(user) == installed
    assert commands(user / ".claude/settings.json", "Stop")[0] == LINTER["command"]
    assert len(commands(user / ".claude/settings.json", "Stop")) == 2
    assert json.loads((user / ".codex/hooks.json").read_text())["hooks"].keys() == EVENTS
    assert json.loads((user / ".claude.json").read_text())["mcpServers"].keys() == {"docs", "continuity"}
    assert (user / ".codex/config.toml").read_text().startswith(CONFIG)
    assert tomllib.loads((user / ".codex/config.toml").read_text())["mcp_servers"]["continuity"]["args"][-1] == "mcp"

    cli("uninstall")
    assert snapshot(user) == original


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\n",
        b"{}",
        b"{\n}\n",
        b'{"hooks": { }}',
        b'{"permissions": { }}',
        b'{"permissions": {"allow": [ ]}}',
        b'{"permissions": {"allow": ["Read", "mcp__continuity__show_turns"]}}',
        b'{"hooks":{"Stop":[]},"size":1.10,"text":"\\u00e9 \\" , : }"}',
        b'{"hooks": {"Stop": [{"hooks": []}]}, "latin": "caf\xe9"}',
        json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(SETTINGS, indent=4, ensure_ascii=False).encode("utf-16"),
        ("\ufeff" + json.dumps(SETTINGS)).encode("utf-16-be"),
        json.dumps(SETTINGS).encode("utf-16-le"),
    ],
)
def test_settings_come_back_byte_for_byte_however_they_were_saved(home, user, content):
    path = user / ".claude/settings.json"
    path.write_bytes(content)

    Installer(home, dry_run=False).install(places()[0])
    data = path.read_bytes()
    assert json.loads(data.decode(json.detect_encoding(data), "replace"))["hooks"].keys() >= EVENTS

    Installer(home, dry_run=False).uninstall(places()[0])
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    "content",
    [
        "",
        "x = 1",
        "# only a comment",
        CONFIG,
        CONFIG.replace("\n", "\r\n"),
        "\ufeff[mcp_servers]\n",
        "mcp_servers = {}\n",
    ],
)
def test_codex_s_config_comes_back_byte_for_byte(home, user, content):
    path = user / ".codex/config.toml"
    path.write_bytes(content.encode())

    Installer(home, dry_run=False).install(places()[1])
    assert "command" in tomllib.loads(path.read_text("utf-8-sig"))["mcp_servers"]["continuity"]

    Installer(home, dry_run=False).uninstall(places()[1])
    assert path.read_bytes() == content.encode()


def test_claude_code_may_call_the_tools_that_only_read_without_asking(cli, user):
    cli("install")
    allowed = json.loads((user / ".claude/settings.json").read_text())["permissions"]["allow"]
    reads = ("recall_past_conversation", "warm_restore", "show_turns", "session_history", "rules", "why_file")
    assert allowed == [f"mcp__continuity__{tool}" for tool in reads]
    assert "permissions" not in json.loads((user / ".codex/hooks.json").read_text())


def test_what_was_added_after_the_install_outlives_the_uninstall(cli, user):
    cli("install")
    path = user / ".claude/settings.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append(LINTER)
    path.write_text(json.dumps(settings | {"theme": "dark"}))
    with (user / ".codex/config.toml").open("a") as file:
        file.write("\n# fast\n[profiles.quick]\nx = 1\n")

    cli("uninstall")

    assert json.loads(path.read_text()) == {"hooks": {"Stop": [{"hooks": [LINTER]}]}, "theme": "dark"}
    assert (user / ".codex/config.toml").read_text().strip() == "# fast\n[profiles.quick]\nx = 1"


def test_a_server_s_own_options_survive_an_install_and_leave_with_the_uninstall(cli, user, tmp_path):
    path = user / ".codex/config.toml"
    path.write_text(CONFIG)
    cli("install")
    path.write_text(path.read_text() + "\n# slow disk\ntool_timeout_sec = 90\n")

    cli("--home", tmp_path / "moved", "install")
    server = tomllib.loads(path.read_text())["mcp_servers"]["continuity"]
    assert (server["tool_timeout_sec"], server["args"][-2]) == (90, str(tmp_path / "moved"))
    assert [str(tmp_path / "moved") in each for each in commands(user / ".codex/hooks.json", "Stop")] == [True]

    cli("uninstall")
    assert tomllib.loads(path.read_text()) == tomllib.loads(CONFIG)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".claude/settings.json", '{"model": "large",}', "not valid JSON"),
        (".claude/settings.json", "[]", "not an object"),
        (".claude/settings.json", '{"hooks": {"Stop": {}}}', "hooks.Stop is not a list"),
        (".claude/settings.json", '{"permissions": []}', "permissions is not an object"),
        (".claude/settings.json", '{"permissions": {"allow": "all"}}', "permissions.allow is not a list"),
        (".claude.json", '{"mcpServers": {"continuity": {"command": "another"}}}', "another MCP server"),
        (".codex/config.toml", "[unclosed", "not valid TOML"),
    ],
)
def test_a_broken_file_is_left_untouched_and_holds_up_only_its_own_host(cli, user, name, content, cause):
    (user / name).write_text(content)

    [line] = cli("install", status=1).stderr.splitlines()

    assert cause in line
    assert str(user / name) in line
    assert (user / name).read_text() == content
    others = (
        (".codex/hooks.json", ".codex/config.toml") if "claude" in name else (".claude/settings.json", ".claude.json")
    )
    assert {path for path, data in snapshot(user).items() if data} == {user / each for each in (name, *others)}


def test_uninstall_needs_no_receipt(cli, user, home):
    before = snapshot(user)
    cli("install")
    (home / "installed.json").write_text('{"projects": 7}')
    cli("uninstall")
    assert snapshot(user) == before


def test_a_dry_run_names_each_file_and_writes_nothing(cli, user, home):
    before = snapshot(user)
    assert cli("install", "--dry-run", "--exclude", "secret").stdout.count("would write") == 5
    assert snapshot(user) == before
    assert not home.exists()

    cli("install")
    before = snapshot(user)
    assert cli("uninstall", "--dry-run").stdout.count("would remove") == 4
    assert snapshot(user) == before


def test_an_install_for_one_project_stays_inside_it(cli, user, tmp_path):
    project = tmp_path / "ferry"
    project.mkdir()
    before = snapshot(user)

    cli("install", "--project", cwd=project)
    written = {path.relative_to(project).as_posix() for path, data in snapshot(project).items() if data}
    assert written == {".claude/settings.local.json", ".mcp.json", ".codex/hooks.json", ".codex/config.toml"}
    assert snapshot(user) == before

    assert f"{project} has an install of its own" in cli("uninstall").stdout
    cli("uninstall", "--project", project)
    assert "of its own" not in cli("uninstall").stdout
    assert snapshot(project) == {}


def test_the_hosts_variables_move_their_files(cli, user, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "one"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "two"))
    assert "name it with --host" in cli("install", status=1).stderr

    cli("install", "--host", "claude-code", "--host", "codex")

    assert {path.name for path in (tmp_path / "one").iterdir()} == {"settings.json", ".claude.json"}
    assert {path.name for path in (tmp_path / "two").iterdir()} == {"hooks.json", "config.toml"}


@pytest.mark.skipif(os.name == "nt", reason="links and modes")
def test_a_linked_settings_file_stays_a_link_and_keeps_its_mode(cli, user, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.write_text("{}")
    target.chmod(0o640)
    (user / ".claude/settings.json").symlink_to(target)

    cli("install")

    assert (user / ".claude/settings.json").is_symlink()
    assert "SessionStart" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o640


class TestAHomeThatNeedsQuoting:
    @pytest.fixture
    def home(self, tmp_path):
        return tmp_path / "it's my $HOME"

    def test_the_installed_command_records_from_any_folder_with_no_path(self, cli, claude, user, recorded):
        cli("install")
        tab = claude()
        tab.user("Count the cars on deck.")
        (tab.folder / "json.py").write_text("raise SystemExit('the project shadowed a module')")
        [command] = commands(user / ".claude/settings.json", "Stop")
        message = {"hook_event_name": "Stop", "session_id": tab.session, "transcript_path": str(tab.transcript)}

        subprocess.run(command, shell=True, input=json.dumps(message), text=True, cwd=tab.folder, check=True)

        assert Path(shlex.split(command)[0]).is_absolute()
        assert [segment.turns for segment in recorded().segments()] == [1]


def test_earlier_history_is_offered_and_imported_only_when_wanted(cli, claude, user, recorded):
    claude().user("Count the cars on deck.")

    assert "`continuity import` takes in the 1 file" in cli("install").stdout
    assert recorded().segments() == []

    cli("install", "--import")
    assert [segment.turns for segment in recorded().segments()] == [1]


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_on_a_terminal_the_import_is_a_question(home, claude, user, recorded):
    claude().user("Count the cars on deck.")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")

    command = [sys.executable, "-m", "continuity", "--home", home, "install"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=True)
    os.close(keyboard)
    os.close(terminal)

    assert "Import the 1 file" in done.stderr
    assert [segment.turns for segment in recorded().segments()] == [1]


def test_exclusions_join_the_settings_and_keep_their_comments(cli, user, home, tmp_path):
    home.mkdir()
    (home / "config.toml").write_text("# mine\nidle_minutes = 30\n")

    cli("install", "--exclude", ".", "--exclude", "payroll", "--exclude", "payroll")

    assert (home / "config.toml").read_text().startswith("# mine\n")
    assert tomllib.loads((home / "config.toml").read_text())["excluded_projects"] == [str(tmp_path), "payroll"]
