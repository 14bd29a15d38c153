"""Each test mounts a small file system that only its own process sees, so the faults are real, even for root."""

import os
import shutil
import subprocess
import sys
import textwrap

import pytest

from continuity import Continuity

IN_OWN_NAMESPACE = ["unshare", "--map-root-user", "--mount"]
PRELUDE = """
import contextlib, pathlib, subprocess, sys
import pytest
from continuity import Continuity, ContinuityError

disk = pathlib.Path(sys.argv[1])
home = disk / "home"
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", disk], check=True)

def remount(options):
    subprocess.run(["mount", "-o", f"remount,{options}", disk], check=True)

def fill_up():
    with contextlib.suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))

def turns(memory):
    return sum(segment.turns for segment in memory.segments())

def fails_in_one_line(*arguments):
    command = [sys.executable, "-m", "continuity", "--home", home, *arguments]
    done = subprocess.run(command, input="## WORK\\nnotes", capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\\n") == 1, done.stderr
    return done.stderr
"""


@pytest.fixture
def on_small_disk(tmp_path):
    try:
        subprocess.run([*IN_OWN_NAMESPACE, "mount", "-t", "tmpfs", "tmpfs", tmp_path], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this system gives a process no mounts of its own")

    def run(script):
        command = [*IN_OWN_NAMESPACE, sys.executable, "-c", PRELUDE + textwrap.dedent(script), tmp_path]
        done = subprocess.run(command, capture_output=True, text=True, timeout=200)
        assert done.returncode == 0, done.stderr

    return run


def test_a_disk_that_fills_during_writes_loses_nothing_acknowledged(on_small_disk):
    on_small_disk("""
        acknowledged = 0
        with Continuity(home) as memory:
            with pytest.raises(ContinuityError, match="free some disk space"):
                while True:
                    memory.record_turn("s", "user", "word " * 4000)
                    acknowledged += 1
            with pytest.raises(ContinuityError, match="space"):
                memory.segments()
            remount("size=60m")
            memory.record_turn("s", "user", "there is room again")
        with Continuity(home) as memory:
            assert turns(memory) == acknowledged + 1 > 10 and memory.verify().ok
    """)


@pytest.mark.parametrize(
    ("fault", "cure", "remedy"),
    [("fill_up()", "remount('size=9m')", "space"), ("remount('ro')", "remount('rw')", "make the home writable")],
    ids=["full", "read-only"],
)
def test_a_disk_that_takes_no_writes_gives_a_clear_error_and_the_store_opens_later(on_small_disk, fault, cure, remedy):
    on_small_disk(f"""
        with Continuity(home) as memory:
            memory.record_turn("s", "user", "kept")
        {fault}
        assert {remedy!r} in fails_in_one_line("save")
        with pytest.raises(ContinuityError, match={remedy!r}):
            Continuity(disk / "new")
        {cure}
        with Continuity(home) as memory, Continuity(disk / "new") as new:
            assert turns(memory) == 1 and memory.verify().ok and new.verify().ok
    """)


def test_an_erasure_with_no_room_to_rewrite_the_log_is_pending_until_there_is(on_small_disk):
    on_small_disk("""
        with Continuity(home) as memory:
            memory.record_turns(dict(session_id="s", role="user", content="word " * 2000) for _ in range(30))
            memory.record_turn("s", "user", "quokkaberry")
        with Continuity(home) as memory:
            memory.segments()
            (disk / "spare").write_bytes(bytes(100_000))
            fill_up()
            (disk / "spare").unlink()
            result = memory.forget("quokkaberry")
        assert result.position and result.pending
        remount("size=9m")
        with Continuity(home) as memory:
            assert not any(b"quokka" in path.read_bytes() for path in home.rglob("*") if path.is_file())
            assert memory.verify().ok
    """)


def test_a_home_where_wal_cannot_work_is_named_as_such_and_loses_nothing(on_small_disk):
    if not shutil.which("bindfs") or not os.access("/dev/fuse", os.W_OK):
        pytest.skip("needs FUSE and `apt-get install bindfs`")
    on_small_disk("""
        with Continuity(home) as memory:
            memory.record_turn("s", "user", "kept")
        # Like many a shared folder, this one cannot map a file into memory.
        subprocess.run(["bindfs", "--no-allow-other", "-o", "direct_io", disk, disk], check=True)
        try:
            assert "(WAL) does not work in" in fails_in_one_line("save")
            with pytest.raises(ContinuityError, match="WAL.*choose a home on a local disk"):
                Continuity(disk / "new")
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)
        with Continuity(home) as memory, Continuity(disk / "new") as new:
            assert turns(memory) == 1 and memory.verify().ok and new.verify().ok
    """)


def test_a_backup_that_does_not_fit_leaves_nothing_behind(on_small_disk):
    on_small_disk("""
        with Continuity(pathlib.Path.home() / "roomy") as memory:
            memory.record_turns(dict(session_id="s", role="user", content="word " * 8000) for _ in range(50))
            with pytest.raises(ContinuityError, match="space"):
                memory.backup(disk / "copy.db")
        assert list(disk.iterdir()) == []
    """)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no file modes")
def test_everything_in_the_home_is_its_owners_alone(home):
    umask = os.umask(0)
    try:
        home.mkdir()
        with Continuity(home) as memory:
            memory.record_turn("s", "user", "one two", embedding=[1.0, 0.5])
            memory.save_handoff("## WORK\nnotes")
            memory.analyze()
            memory.forget("one")
            paths = [home, *home.rglob("*")]
            assert len(paths) > 8 and [path for path in paths if path.stat().st_mode & 0o077] == []
    finally:
        os.umask(umask)
