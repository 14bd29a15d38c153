"""Tab in real shells."""

import os
import shutil
import subprocess
import sysconfig

import pytest

from tests.pseudo_terminal import on_terminal

SESSION = "9b1d40fe-2222-4222-8222-222222222222"
COMPLETED = {
    "sess": "sessions",
    "sessions --sin": "sessions --since",
    "log --until yes": "log --until yesterday",
    "recall --project nar": "recall --project narrowboat",
    "resume 9b": f"resume {SESSION}",
    "import logb": "import logbook.jsonl",
}
# Each loads the script as the manual says. Ctrl-A and `echo` then make it print the line that Tab has left.
INTERACTIVE = {
    "bash": (["--norc", "--noprofile", "-i"], 'eval "$(continuity completion bash)"'),
    "zsh": (["-f", "-i"], 'bindkey -e; autoload -Uz compinit; compinit -u -D; eval "$(continuity completion zsh)"'),
}


def program(shell):
    return shutil.which(shell) or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{shell} is not installed")


@pytest.fixture
def folder(tmp_path, home, memory, monkeypatch):
    memory.record_turn(SESSION, "user", "Hello.", project="narrowboat")
    memory.record_turn("9b$(touch harm)", "user", "Hello.", project="nar; touch harm")
    memory.flush()
    monkeypatch.setenv("CONTINUITY_HOME", str(home))
    (tmp_path / "logbook.jsonl").touch()
    return tmp_path


@pytest.mark.parametrize("shell", INTERACTIVE)
def test_tab_completes_commands_options_times_plain_names_and_paths(shell, folder):
    options, setup = INTERACTIVE[shell]
    with on_terminal([program(shell), *options], cwd=folder, columns=200) as (terminal, _):
        terminal.type(f"{setup}; echo ready$((6*7))\n")
        terminal.read(until="ready42")
        for typed, whole in COMPLETED.items():
            terminal.type(f"continuity {typed}\t end$((6*7))\x01echo \n")
            assert f"continuity {whole} end42" in terminal.read(until="end42")


def test_fish_completes_the_same(folder, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    script = "continuity completion fish | source; for line in $argv; complete -C $line; end"
    command = [program("fish"), "--no-config", "-c", script, *(f"continuity {typed}" for typed in COMPLETED)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    offered = [line.partition("\t")[0] for line in done.stdout.splitlines()]
    assert offered == [whole.split()[-1] for whole in COMPLETED.values()] and not done.stderr


def test_tab_creates_no_store(home):
    typed = {"_CONTINUITY_COMPLETE": "bash_complete", "COMP_WORDS": "continuity resume 9", "COMP_CWORD": "2"}
    with on_terminal(["continuity"], CONTINUITY_HOME=str(home), **typed) as (terminal, _):
        assert terminal.read() == "\n"
    assert not home.exists()
