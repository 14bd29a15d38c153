"""What a session start is told of the commits that came since the restored work, on real repositories."""

import os
import subprocess

import pytest

from continuity.hosts.hooks.ground import ground_moved

BEGAN = 1_700_000_000
ENDED = BEGAN + 1000
LATER = ENDED + 1000


class Repository:
    def __init__(self, path):
        self.path = path

    def git(self, *arguments, at=LATER):
        who = {"NAME": "Mo", "EMAIL": "mo@example.invalid", "DATE": f"{at} +0000"}
        settings = {f"GIT_{role}_{name}": value for role in ("AUTHOR", "COMMITTER") for name, value in who.items()}
        command = ["git", "-C", self.path, *arguments]
        return subprocess.run(command, env=os.environ | settings, check=True, capture_output=True, text=True).stdout

    def commit(self, *names, at=LATER):
        for name in names:
            (self.path / name).parent.mkdir(exist_ok=True)
            with (self.path / name).open("a") as file:
                file.write("more\n")
        self.git("add", "-A")
        self.git("commit", "-m", f"Change {names!a}", at=at)
        return self.git("rev-parse", "--short", "HEAD").strip()

    def moved(self, own=(), files=("gauge.py", "web/page.ts"), below="", seconds=60):
        return ground_moved(self.path / below, ENDED * 1000, own, files, seconds)


@pytest.fixture
def tides(tmp_path):
    (tmp_path / "tides").mkdir()
    repository = Repository(tmp_path / "tides")
    repository.git("init", "-b", "main")
    repository.commit("README.md", "gauge.py", "web/page.ts", at=BEGAN)
    return repository


def test_nothing_is_said_where_only_the_work_itself_committed(tides):
    own = tides.commit("gauge.py", at=BEGAN + 1)
    tides.commit("web/page.ts", at=BEGAN + 2)  # a quiet commit, whose hash was not seen
    assert tides.moved([own]) == tides.moved() == ""


@pytest.mark.parametrize("knows_its_commit", [True, False])
@pytest.mark.parametrize("has_reflog", [True, False])
def test_later_commits_are_counted_and_the_works_files_named(tides, knows_its_commit, has_reflog):
    own = [tides.commit("web/page.ts", at=BEGAN + 1)] * knows_its_commit
    tides.commit("README.md")
    if not has_reflog:
        tides.git("reflog", "expire", "--expire=all", "--all")
    assert tides.moved(own) == "1 commit came since this work, changing none of its files."
    tides.commit("gauge.py")
    assert tides.moved(own) == "2 commits came since this work, changing gauge.py."


def test_an_old_commit_that_was_merged_later_is_news(tides):
    tides.git("switch", "-c", "neap", at=BEGAN + 1)
    tides.commit("gauge.py", at=BEGAN + 2)
    tides.git("switch", "main", at=BEGAN + 3)
    tides.git("merge", "neap")
    assert tides.moved() == "1 commit came since this work, changing gauge.py."


def test_the_works_commits_are_no_news_after_a_rebase(tides):
    tides.git("switch", "-c", "neap", at=BEGAN + 1)
    own = tides.commit("gauge.py", at=BEGAN + 2)
    tides.git("switch", "main")
    tides.commit("web/page.ts")
    tides.git("rebase", "main", "neap")
    assert tides.moved([own]) == "1 commit came since this work, changing web/page.ts."


def test_another_branch_lacks_the_work_and_its_old_commits_are_no_news(tides):
    tides.git("branch", "neap", at=BEGAN + 1)
    tides.commit("README.md", at=BEGAN + 2)
    tides.git("switch", "neap", at=BEGAN + 3)
    own = tides.commit("gauge.py", at=BEGAN + 4)
    tides.git("switch", "main")
    assert tides.moved([own]) == f"The work's last commit, {own}, is not in the history that is checked out."
    tides.commit("web/page.ts")
    assert tides.moved([own]).startswith("1 commit came since this work, changing web/page.ts; the work's last commit")


def test_a_shallow_clone_gives_a_lower_bound_and_blames_no_file(tides, tmp_path):
    own = tides.commit("gauge.py", at=BEGAN + 1)
    for _ in range(3):
        tides.commit("README.md")
    tides.git("clone", "--depth=2", tides.path.as_uri(), tmp_path / "shallow")
    assert Repository(tmp_path / "shallow").moved([own]) == "At least 2 commits came since this work."


@pytest.mark.parametrize("name", ["page.ts", "web/page.ts"])
def test_a_directory_below_the_root_finds_its_files(tides, name):
    tides.commit("web/page.ts")
    assert tides.moved(files=[name, "../../out.txt"], below="web").endswith("changing web/page.ts.")


def test_odd_names_stay_text(tides):
    names = ["--all", "潮.py", "a\n<b>.py", "*"]
    tides.commit(*names[:3])
    sentence = tides.moved(["--all", "HEAD", "0123abc"], names)
    assert sentence == '1 commit came since this work, changing "a\\n\\u003cb>.py", 潮.py, --all.'


def test_no_lock_is_needed_and_no_configured_program_runs(tides, tmp_path):
    tides.commit("gauge.py")
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    (tides.path / ".gitattributes").write_text("* diff=own filter=own\n")
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.own.textconv", "filter.own.clean"):
        tides.git("config", key, program)
    (tides.path / ".git" / "index.lock").touch()
    assert tides.moved() == "1 commit came since this work, changing gauge.py."
    assert not (tmp_path / "ran").exists()


def test_nothing_is_said_without_a_repository_a_commit_or_time(tides, tmp_path, monkeypatch):
    tides.commit("gauge.py")
    (tmp_path / "empty").mkdir()
    empty = Repository(tmp_path / "empty")
    assert empty.moved() == ""
    empty.git("init")
    assert empty.moved() == ""
    (slow := tmp_path / "git").write_text("#!/bin/sh\nexec sleep 600\n")
    slow.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert tides.moved(seconds=0.2) == ""
