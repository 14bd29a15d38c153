"""A folder is one project, however a host spells its path."""

from unicodedata import normalize

import pytest

from continuity import Continuity
from tests.commands.test_checkouts import begin, known_in, work  # noqa: F401
from tests.sources.histories import ClaudeSession

# ruff: noqa: F811


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("C:\\src\\shop", "c:\\src\\shop\\"),
        ("C:\\src\\Shop", "C:/SRC/shop"),
        ("D:\\src\\shop", "/mnt/d/src/shop"),
        ("\\\\?\\D:\\src\\shop", "/cygdrive/d/src/shop"),
        ("\\\\nas\\code\\shop", "\\\\?\\UNC\\NAS\\code\\shop"),
        ("\\\\wsl$\\Ubuntu\\home\\ana\\shop", "/home/ana/shop"),
        ("/home/ana/shop", "\\\\wsl.localhost\\Debian\\home\\ana\\shop"),
        (normalize("NFD", "/Users/ana/café"), normalize("NFC", "/Users/ana/café")),
    ],
)
def test_two_spellings_are_one_project(memory, home, work, first, second):
    work(first, "flour")
    memory.flush()
    work(second, "yeast")
    memory.flush()
    assert len(memory.status().projects) == len(list(home.glob("state/*/*.json"))) == 1
    assert [len(memory.recall("order", name).hits) for name in (first, second)] == [2, 2]
    assert memory.replay(check=True).differences == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/srv/Shop", "/srv/shop"),
        ("C:\\shop", "D:\\shop"),
        ("/mnt/data/shop", "D:\\ata\\shop"),
        ("/srv/a\\b", "/srv/a/b"),
        (normalize("NFD", "café"), normalize("NFC", "café")),
    ],
)
def test_other_folders_and_names_stay_apart(memory, first, second):
    for name in (first, second):
        memory.record_turn(name, "user", "Order flour", project=name)
    assert len(memory.status().projects) == 2


def test_another_spelling_joins_the_repository_that_held_the_folder_then(tmp_path, work, known_in):
    folder = begin(tmp_path / normalize("NFC", "café"), "Bake", "bakery")
    work(f"\\\\wsl$\\Ubuntu{folder}", "flour")
    assert known_in(folder) == {"flour"}
    kept = folder.rename(tmp_path / "kept")
    work(begin(folder, "Forge", "forge"), "iron")
    assert (known_in(kept), known_in(folder)) == ({"flour"}, {"iron"})


def test_a_merge_takes_every_spelling_along(memory, work):
    for folder in ("C:\\src\\draft", "/mnt/c/src/draft", "/srv/shop"):
        work(folder, "flour")
    memory.merge_projects("c:/src/draft", "shop")
    assert [each.project for each in memory.status().projects] == ["/srv/shop"]


@pytest.mark.parametrize(("entry", "folder"), [("/mnt/d/secret", "D:\\Secret\\shop"), ("d:\\secret", "/mnt/d/secret")])
def test_an_exclusion_holds_for_every_spelling(home, tmp_path, entry, folder):
    with Continuity(home, excluded_projects=[entry]) as memory:
        for number, directory in enumerate((folder, "D:\\secretary")):
            session = ClaudeSession(f"s{number}", directory=directory)
            session.user("Order flour")
            memory.import_paths(session.save(tmp_path / "transcripts"))
        assert [each.project for each in memory.status().projects] == ["D:\\secretary"]
