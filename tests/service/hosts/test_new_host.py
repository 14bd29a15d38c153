"""A made-up host is added to a copy of the package, as one row and one folder, and used through the real command."""

import json
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

import continuity
from continuity.analysis.text.tokens import count_tokens
from tests.service.hosts.agents import settle

ROW = 'Host("tug-boat", "Tug Boat", {"SessionStart": 7, "Asked": 5}, "Asked"),'
PROFILE = """
from pathlib import Path

from continuity.sources.hosts.profile import Location, Profile, SettingsFiles


class TugBoat(Profile):
    servers_key = "tools"
    context_tokens = 400

    def locations(self):
        return [Location("tug-boat", Path.home() / ".tug", ("*.log",))]

    def readers(self):
        from continuity.sources.hosts.tug_boat.reader import TUG_BOAT

        return [TUG_BOAT]

    def settings_files(self, project):
        folder = (project or Path.home()) / ".tug"
        return SettingsFiles(folder / "hooks.json", folder / "tug.toml", "Sound the horn.")

    def install_faults(self, files, setting):
        return [("it is moored", "cast off")] if setting(files.servers, "moored") else []


PROFILE = TugBoat()
"""
READER = """
from continuity.commands.identity import Session
from continuity.commands.turns.record import RecordTurn
from continuity.sources.reader import Found, Glance, Reader


def recognise(preview):
    return Glance(directory=preview.path.read_text().splitlines()[1]) if preview.head.startswith(b"TUG") else None


def read(source):
    session = Session.of(id=source.path.stem, host="tug-boat", project=source.project)
    for number, line in enumerate(source.path.read_text().splitlines()[2:]):
        yield Found(RecordTurn.of(session=session, role="user", content=line, turn_id=str(number)))


TUG_BOAT = Reader("tug-boat", recognise, read)
"""


@pytest.fixture
def tug(tmp_path, monkeypatch):
    """The host's own folder."""
    package = shutil.copytree(Path(continuity.__file__).parent, tmp_path / "site" / "continuity")
    hosts = package / "sources" / "hosts"
    table = hosts.parents[1] / "events" / "hosts.py"
    table.write_text(table.read_text().replace("\nHOSTS = (", f"\nHOSTS = ({ROW}"))
    (hosts / "tug_boat").mkdir()
    for name, code in {"__init__.py": "", "profile.py": PROFILE, "reader.py": READER}.items():
        (hosts / "tug_boat" / name).write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    monkeypatch.setenv("PATH", str(tmp_path))
    (Path.home() / ".tug").mkdir()
    return Path.home() / ".tug"


def test_one_row_and_one_folder_make_a_host(tug, home, cli, tmp_path):
    (tug / "tug.toml").write_text("speed = 4\n")
    history = tug / "monday.log"
    history.write_text(f"TUG\n{tmp_path}\n" + "".join(f"Tow barge {n} to {'the far quay, ' * 30}\n" for n in range(9)))

    installed = cli("install", "--no-import").stdout
    assert "Tug Boat: wrote the hooks" in installed
    assert "Sound the horn." in installed
    assert "takes in the 1 file" in installed
    assert "1 of 1 file" in cli("doctor").stdout
    assert json.loads(cli("import", "--json").stdout)["formats"] == {"tug-boat": 1}
    hooks = {
        event: each[0]["hooks"][0] for event, each in json.loads((tug / "hooks.json").read_text())["hooks"].items()
    }
    assert {event: hook["timeout"] for event, hook in hooks.items()} == {"SessionStart": 7, "Asked": 5}
    assert tomllib.loads((tug / "tug.toml").read_text())["tools"]["continuity"]["args"][-1] == "mcp"

    def call(event, session, **fields):
        message = {"hook_event_name": event, "session_id": session, "cwd": str(tmp_path)} | fields
        command = shlex.split(hooks[event]["command"])
        done = subprocess.run(command, input=json.dumps(message), capture_output=True, text=True, check=True)
        return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]

    history.write_text(history.read_text() + "Mind the sandbank.\n")
    restore = call("SessionStart", "monday", source="compact", transcript_path=str(history))
    assert "Mind the sandbank." in restore
    assert count_tokens(restore) <= 400
    (home / "config.toml").write_text("inject_on_prompt = true\n")
    assert "Mind the sandbank." in call("Asked", "tuesday", prompt="Mind which sandbank?")
    settle(home)

    checks = {check["name"]: check for check in json.loads(cli("doctor", "--json").stdout)["checks"]}
    assert checks["Tug Boat"]["status"] == "ok"
    assert "none behind" in checks["tug-boat history"]["finding"]
    (tug / "tug.toml").write_text("moored = true\n" + (tug / "tug.toml").read_text())
    assert "it is moored; cast off" in cli("doctor", status=1).stdout

    cli("uninstall", "--host", "tug-boat")
    assert (tug / "tug.toml").read_text() == "moored = true\nspeed = 4\n"
    assert not (tug / "hooks.json").exists()
