import json
import subprocess
import sys

import pytest

from continuity import Continuity, ContinuityError


def test_the_main_job_on_real_history(cli, samples):
    cli("import", samples / "claude-code")
    cli("import", samples / "handoffs" / "add", "--project", "add")
    restored = cli("restore", "why did we pick Vite for the sound recorder?").stdout
    assert "My recommendation" in restored and "modernise the build later" in restored
    cli("replay", "--check")

    position = json.loads(cli("status", "--json").stdout)["position"]
    cli("import", samples / "claude-code")
    cli("import", samples / "handoffs" / "add", "--project", "add")
    assert json.loads(cli("status", "--json").stdout)["position"] == position


def test_a_large_import_is_projected_alongside_and_comes_out_the_same(cli, tmp_path):
    padding = " " * 1_000_000
    for name in range(40):
        line = json.dumps({"session_id": name, "role": "user", "content": f"Question {name}"})
        (tmp_path / f"{name}.jsonl").write_text(f"{line}{padding}\n")
    assert "40 new" in cli("import", *tmp_path.glob("*.jsonl")).stdout
    cli("replay", "--check")


def test_the_demo_shows_a_restore_a_split_and_the_past(cli):
    printed = cli("demo").stdout
    assert "because it still holds when we run a second web process" in printed
    assert "(reset)" in printed
    past, present = printed.split("Ask as of 5 March")[1].split("And now")
    assert "three days" in past and "ten days" not in past and "ten days" in present


def test_reads_default_to_the_working_directorys_project(cli, tmp_path):
    for name in ("atlas", "borealis"):
        (tmp_path / name).mkdir()
        cli("save", stdin=f"All about {name}", cwd=tmp_path / name)
    inside, outside = cli("restore", "--full", cwd=tmp_path / "atlas"), cli("restore", "--full")
    assert "about atlas" in inside.stdout and "borealis" not in inside.stdout and not inside.stderr
    assert "about borealis" in outside.stdout and "all 2 are covered" in outside.stderr
    assert "atlas" not in cli("restore", "--project", "Borealis").stdout


def test_the_entity_is_set_shown_and_cleared(cli):
    cli("entity", "Billing", "--project", "p")
    assert "Entity: Billing" in cli("entity", "--project", "p").stdout
    assert "Entity: none" in cli("entity", "--clear", "--project", "p").stdout
    assert "Entity: Billing" in cli("entity", "--as-of", "1", "--project", "p").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["restore", "--as-of", "7"], 1, "no position 7"),
        (["restore", "--project", "nope"], 1, "no project 'nope'"),
        (["split", "nobody"], 1, "no family 'nobody'"),
        (["save", "absent.md"], 2, "absent.md"),
        (["restore", "--bogus"], 2, "--bogus"),
    ],
)
def test_a_fault_is_one_line_on_stderr(cli, arguments, status, cause):
    done = cli(*arguments, status=status)
    [line] = done.stderr.splitlines()
    assert cause in line and not done.stdout


def test_importing_and_help_load_nothing_heavy():
    script = "import sys, continuity, continuity.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "numpy", "structlog", "onnxruntime", "fastapi", "mcp"} & set(loaded)


def test_arguments_win_over_variables_and_those_over_the_file(home, monkeypatch):
    home.mkdir()
    (home / "config.toml").write_bytes(
        "Idle_Minutes = 1\r\ndaily_hour = 1\r\nlog_level = 'ERROR'\r\n".encode("utf-8-sig")
    )
    monkeypatch.setenv("CONTINUITY_DAILY_HOUR", "2")
    monkeypatch.setenv("CONTINUITY_LOG_LEVEL", "info")
    with Continuity(home, log_level="warning") as memory:
        settings = memory._store.settings
    assert (settings.idle_minutes, settings.daily_hour, settings.log_level) == (1, 2, "warning")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("idle_minute = 3", "did you mean 'idle_minutes'"),
        ("daily_hour = 24", "config.toml: daily_hour"),
        ("= 1", "line 1"),
    ],
)
def test_a_bad_settings_file_is_named(home, text, cause):
    home.mkdir()
    (home / "config.toml").write_text(text)
    with pytest.raises(ContinuityError, match=cause):
        Continuity(home)
