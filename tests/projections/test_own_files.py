"""Continuity removes or overwrites only what it wrote, and an erasure reaches all of that."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from continuity import Continuity, ContinuityError
from tests.disk import files_holding

WORD = "quokkaberry"
THEIRS = [
    "handoffs/HANDOFF_S1.md",
    "handoffs/archive-20260101/HANDOFF_S1.md",
    "state/heatmap.json",
    "state/archive-20260101/warm_restore_index.json",
    "overlays/staging/values.yaml",
    "overlays/conversation-mission/20260101-0123456789ab.yaml",
    "lattices/20260101-0123456789ab.lattice.json",
    "check-links.sh",
    "check-20260101/views.db.txt",
    ".film.mp4.partial",
    "warm_restore_output.md",
    "swept",
    "sweep.lock",
]


def plant(home, names):
    for name in names:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(f"my own {name}")
        (home / name).chmod(0o644)


def lost(home, names):
    return [name for name in names if not (home / name).exists() or (home / name).read_text() != f"my own {name}"]


def work(memory, session="s", number=1):
    memory.record_turn(
        session, "user", f"Deploy the {WORD} with docker, then restart it.", project="jam", embedding=[0.6, 0.8]
    )
    memory.save_handoff(f"# HANDOFF S{number}\n## WORK\nPick {WORD}.", "jam")
    memory.analyze()
    memory.compact(session)
    memory.restore(project="jam")


def as_the_first_release_left_it(home):
    (home / ".continuity-files").unlink()
    with closing(sqlite3.connect(home / "views.db")) as db:
        db.execute("DROP TABLE built_from")


def test_a_persons_files_outlast_reads_a_replay_a_repair_and_an_erasure(home):
    plant(home, THEIRS)
    with Continuity(home) as memory:
        work(memory)
        [folder] = home.glob("handoffs/jam-*")
        theirs = [*THEIRS, f"handoffs/{folder.name}/notes.md", f"handoffs/{folder.name}/HANDOFF_S7.md"]
        plant(home, theirs)
        memory.replay()
        memory.replay("handoff_files")
        assert memory.verify(repair=True).problems == []
        assert {path.split("/")[0] for path in files_holding(home, WORD)} >= {"handoffs", "lattices", "overlays"}
        memory.forget(project="jam")
    with Continuity(home, file_embeddings=False):
        pass
    assert lost(home, theirs) == []
    assert files_holding(home, WORD) == []


def test_a_file_in_the_place_of_a_projected_one_stays_and_is_reported(home, capsys):
    with Continuity(home) as memory:
        work(memory)
        taken = [f"handoffs/{folder.name}/HANDOFF_S2.md" for folder in home.glob("handoffs/*")]
        plant(home, taken)
        work(memory, number=2)
        assert "HANDOFF_S2.md is taken" in capsys.readouterr().err
        assert "is not Continuity's" in memory.verify().problems[0]
        memory.forget(WORD)
        assert lost(home, taken) == []
        (home / taken[0]).unlink()
        assert memory.verify(repair=True).ok


def test_an_erasure_reaches_own_files_that_the_list_lacks(home):
    with Continuity(home) as memory:
        work(memory)
    (home / ".continuity-files").write_text("")
    (home / "views.db").unlink()
    with Continuity(home) as memory:
        memory.forget(project="jam")
    assert files_holding(home, WORD) == []


def test_a_file_named_as_one_of_the_folders_stays(home):
    plant(home, ["state", "handoffs"])
    with Continuity(home) as memory:
        work(memory)
        memory.replay()
        assert not memory.forget(WORD).pending
    assert lost(home, ["state", "handoffs"]) == []


@pytest.mark.parametrize("views", ["kept", "deleted"])
@pytest.mark.parametrize("log", ["kept", "put back"])
@pytest.mark.parametrize("made_by", ["this release", "the first release"])
def test_an_erasure_reaches_every_own_file_and_no_other(home, tmp_path, made_by, log, views):
    with Continuity(home) as memory:
        work(memory)
        memory.backup(tmp_path / "early.db")
        work(memory, "later", 2)
    lattice = next(home.glob("lattices/*.json"))
    shutil.copy(lattice, lattice.with_name(f".{lattice.name}.0a1b2c3d.partial"))
    (home / "check-x1y2z3_w").mkdir()
    shutil.copy(home / "views.db", home / "check-x1y2z3_w")
    theirs = [name for name in THEIRS if name != "warm_restore_output.md"]
    plant(home, theirs)
    if made_by == "the first release":
        as_the_first_release_left_it(home)
    if views == "deleted":
        (home / "views.db").unlink()
    if log == "put back":
        shutil.copy(tmp_path / "early.db", home / "log.db")

    with Continuity(home) as memory:
        memory.forget(WORD)
        assert files_holding(home, WORD) == []
        assert memory.verify().problems == []
    assert lost(home, theirs) == []


@pytest.mark.parametrize("name", ["log.db", "views.db", "cursors.db"])
@pytest.mark.parametrize("kind", ["database", "text"])
def test_a_folder_with_another_programs_file_under_a_databases_name_is_refused(home, name, kind):
    home.mkdir()
    if kind == "text":
        (home / name).write_text("page views, by day\n" * 20)
    else:
        with closing(sqlite3.connect(home / name)) as db:
            db.execute("CREATE TABLE checkpoints (page, views)")
    before = (home / name).read_bytes(), (home / name).stat().st_mode
    with pytest.raises(ContinuityError, match=name):
        Continuity(home)
    assert ((home / name).read_bytes(), (home / name).stat().st_mode) == before


def test_the_list_names_no_file_outside_the_projected_folders(home, memory, tmp_path):
    work(memory)
    plant(tmp_path, ["outside", "home/notes"])
    with (home / ".continuity-files").open("a") as listed:
        listed.write(f"../outside\nstate/../../outside\n{tmp_path / 'outside'}\nnotes\n")
    memory.replay()
    assert lost(tmp_path, ["outside", "home/notes"]) == []


def test_importing_the_homes_own_handoffs_folder_takes_only_the_persons_files(home, memory):
    work(memory)
    plant(home, ["handoffs/HANDOFF_S90.md"])
    assert memory.import_paths(home / "handoffs").new == 1


def test_the_hooks_and_the_installer_leave_a_persons_files_of_the_same_names(home, cli):
    theirs = ["hooks.log", "installed.json"]
    plant(home, theirs)
    assert "JSON object" in cli("hook", "codex", stdin="nonsense").stderr
    assert "installed.json" in cli("install", "--host", "codex", status=1).stderr
    assert lost(home, theirs) == []


@pytest.mark.parametrize(
    "name", ["s.lattice.json", "s.state.json", "s.recap.txt", "overlays/conversation-security/s.yaml"]
)
def test_a_sigma_export_overwrites_none_of_sigmas_own_files(memory, cli, tmp_path, name):
    work(memory)
    plant(tmp_path / ".sigma", [name])
    assert name in cli("export", "--sigma", ".sigma", status=1).stderr
    assert lost(tmp_path / ".sigma", [name]) == []
    assert files_holding(tmp_path / ".sigma", WORD) == []


def test_a_sigma_export_replaces_an_earlier_one(memory, cli, tmp_path):
    work(memory)
    plant(tmp_path / ".sigma", ["other.lattice.json"])
    cli("export", "--sigma", ".sigma")
    assert len(files_holding(tmp_path / ".sigma", WORD)) == 3
    memory.forget(WORD)
    cli("export", "--sigma", ".sigma")
    assert files_holding(tmp_path / ".sigma", WORD) == []
    assert lost(tmp_path / ".sigma", ["other.lattice.json"]) == []
