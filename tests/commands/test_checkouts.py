"""A path or a root commit joins a repository to its own earlier history, and to no other's."""

import shutil
from itertools import count

import pytest

from continuity.api.directories import project_at
from continuity.commands.projects.git import checkout_at
from continuity.commands.turns.record import RecordTurn
from tests.service.hosts.agents import git
from tests.sources.histories import ClaudeSession


@pytest.fixture
def work(memory, tmp_path):
    numbers = count()

    def record(folder, word):
        number = next(numbers)
        session = ClaudeSession(f"s{number}", 100 * number, folder)
        session.user(f"Order {word}")
        return memory.import_paths(session.save(tmp_path / "transcripts"))

    return record


@pytest.fixture
def known_in(memory):
    def words(folder):
        key = project_at(memory._store, str(folder)).key
        found = {hit.content.split()[1] for hit in memory.recall("order", key).hits}
        assert memory.replay(check=True).differences == []
        return found

    return words


def begin(folder, commit=None, remote=None):
    folder.mkdir()
    git(folder, "init", "-q")
    if commit:
        git(folder, "commit", "-q", "--allow-empty", "-m", commit)
    if remote:
        publish(folder, remote)
    return folder


def publish(folder, name):
    git(folder, "remote", "add", "origin", f"https://git.example/crew/{name}")


@pytest.fixture
def copies(tmp_path):
    template = begin(tmp_path / "template", "Scaffold")
    return [shutil.copytree(template, tmp_path / name) for name in ("bakery", "forge")]


def test_a_folder_keeps_its_history_as_it_gains_a_repository_a_commit_and_a_remote(tmp_path, work, known_in):
    (folder := tmp_path / "bakery").mkdir()
    work(folder, "flour")
    git(folder, "init", "-q")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Begin")
    assert known_in(folder) == {"flour"}
    work(folder, "yeast")
    publish(folder, "bakery")
    assert known_in(folder) == {"flour", "yeast"}
    shutil.rmtree(folder)
    work(folder, "salt")
    assert known_in(begin(tmp_path / "elsewhere", "Other", "bakery")) == {"flour", "yeast", "salt"}


@pytest.mark.parametrize("first", [{"commit": "Bake"}, {"commit": "Bake", "remote": "bakery"}], ids=["local", "remote"])
@pytest.mark.parametrize("second", [None, {}, {"commit": "Forge"}, {"commit": "Forge", "remote": "forge"}], ids=str)
def test_whatever_takes_a_repositorys_folder_starts_with_no_history(tmp_path, work, known_in, first, second):
    folder = begin(tmp_path / "scratch", **first)
    work(folder, "flour")
    kept = folder.rename(tmp_path / "kept")
    folder.mkdir() if second is None else begin(folder, **second)
    assert known_in(folder) == set()
    work(folder, "iron")
    if not (second or {}).get("remote"):
        git(folder, "init", "-q")
        git(folder, "commit", "-q", "--allow-empty", "-m", "Go on")
        publish(folder, "forge")
    assert (known_in(folder), known_in(kept)) == ({"iron"}, {"flour"})


@pytest.mark.parametrize("steps", ["b B b f F", "b f B F", "b f F B", "b f B b F f", "f b B b F", "b F f B", "b B f F"])
def test_two_repositories_from_one_template_part_when_they_get_remotes(copies, work, known_in, steps):
    """A small letter is work in the bakery or the forge, and a capital gives it its remote."""
    bakery, forge = copies
    for step in steps.split():
        folder, word = (bakery, "flour") if step in "bB" else (forge, "iron")
        publish(folder, folder.name) if step.isupper() else work(folder, word)
    assert (known_in(forge), known_in(bakery)) == ({"iron"}, {"flour"})


def test_two_copies_with_no_remote_are_one_project_and_stay_so_under_one_remote(memory, copies, work, known_in):
    first, second = copies
    report = work(first, "flour")
    assert known_in(second) == {"flour"}
    assert work(second, "yeast").projects == report.projects == tuple(each.project for each in memory.status().projects)
    assert known_in(first) == {"flour", "yeast"}
    for folder in copies:
        publish(folder, "bakery")
    assert known_in(first) == {"flour", "yeast"}


def test_a_repository_that_is_moved_keeps_its_history(tmp_path, work, known_in):
    work(folder := begin(tmp_path / "draft", "Begin"), "flour")
    work(folder := folder.rename(tmp_path / "bakery"), "yeast")
    publish(folder := folder.rename(tmp_path / "shop"), "bakery")
    assert known_in(folder) == {"flour", "yeast"}


def test_a_clone_of_a_deleted_repository_reads_its_history(tmp_path, work, known_in):
    work(folder := begin(tmp_path / "draft", "Begin"), "flour")
    git(tmp_path, "clone", "-q", str(folder), "bakery")
    shutil.rmtree(folder)
    work(tmp_path / "bakery", "yeast")
    assert known_in(tmp_path / "bakery") == {"flour", "yeast"}


@pytest.mark.parametrize("works_first", [False, True])
@pytest.mark.parametrize("fate", ["renamed", "deleted"])
def test_a_missing_folder_gives_its_history_to_no_other_copy(tmp_path, copies, work, known_in, fate, works_first):
    bakery, forge = copies
    work(bakery, "flour")
    publish(bakery, "bakery")
    kept = bakery.rename(tmp_path / "kept") if fate == "renamed" else shutil.rmtree(bakery)
    if works_first:
        work(forge, "iron")
    publish(forge, "forge")
    assert known_in(forge) == ({"iron"} if works_first else set())
    assert not kept or known_in(kept) == {"flour"}


def test_a_copy_in_the_folder_that_a_repository_has_left_takes_nothing_from_it(tmp_path, copies, work, known_in):
    bakery, forge = copies
    work(bakery, "flour")
    kept = bakery.rename(tmp_path / "kept")
    assert known_in(kept) == {"flour"}
    work(forge := forge.rename(bakery), "iron")
    publish(forge, "forge")
    publish(kept, "bakery")
    assert (known_in(forge), known_in(kept)) == ({"iron"}, {"flour"})


@pytest.fixture
def older_work(memory):
    """As 0.1.0 recorded it: every copy under the one key, and no fingerprint."""

    def record(folder, word):
        project = {"key": checkout_at(folder).root_commit, "formers": [str(folder)]}
        turn = RecordTurn.of(session={"id": word, "project": project}, role="user", content=f"Order {word}")
        memory._store.handle([turn])

    return record


@pytest.mark.parametrize(("remote", "expected"), [("forge", set()), ("bakery", {"flour", "iron"})])
def test_a_key_that_two_folders_share_goes_only_to_a_remote_of_both(copies, older_work, known_in, remote, expected):
    bakery, forge = copies
    older_work(bakery, "flour")
    older_work(forge, "iron")
    publish(bakery, "bakery")
    assert known_in(bakery) == set()
    publish(forge, remote)
    assert known_in(forge) == known_in(bakery) == expected


@pytest.mark.parametrize("moves", [False, True])
def test_a_repository_in_an_older_store_keeps_its_history(tmp_path, older_work, known_in, moves):
    older_work(folder := begin(tmp_path / "draft", "Begin"), "flour")
    older_work(folder := folder.rename(tmp_path / "bakery"), "yeast")
    if moves:
        known_in(folder)
        folder = folder.rename(tmp_path / "shop")
    publish(folder, "bakery")
    assert known_in(folder) == {"flour", "yeast"}


def test_a_repository_that_returns_to_its_folder_is_its_latest_holder(memory, tmp_path, work):
    work(folder := begin(tmp_path / "scratch", "Bake"), "flour")
    kept = folder.rename(tmp_path / "kept")
    work(begin(folder, "Forge", "forge"), "iron")
    shutil.rmtree(folder)
    project_at(memory._store, str(kept.rename(folder)))
    assert [hit.content for hit in memory.recall("order", str(folder)).hits] == ["Order flour"]


@pytest.mark.parametrize("second", [None, {"commit": "Forge"}, {"commit": "Forge", "remote": "forge"}], ids=str)
def test_a_path_names_the_latest_holder_of_its_folder(memory, cli, tmp_path, work, known_in, second):
    (folder := tmp_path / "scratch").mkdir()
    work(folder, "flour")  # under the bare path
    folder.rmdir()
    work(begin(folder, "Bake", "bakery"), "yeast")
    before, kept = memory.status().position, folder.rename(tmp_path / "kept")
    folder.mkdir() if second is None else begin(folder, **second)
    work(folder, "iron")
    memory.record_turn("by name", "user", "Order coal", project=str(folder))
    memory.save_handoff("## THREADS\nKnead the dough.", family="session:s0")

    assert (known_in(folder), known_in(kept)) == ({"iron", "coal"}, {"flour", "yeast"})
    for text in (memory.restore(project=str(folder), full=True).text, cli("restore", "--project", folder).stdout):
        assert "iron" in text and "flour" not in text and "dough" not in text
    assert "flour" in memory.recall("order", str(folder), as_of=before).text
    memory.forget(project=str(folder))
    assert (known_in(folder), known_in(kept)) == (set(), {"flour", "yeast"})


@pytest.mark.parametrize("change", ["reused", "nested and gone"])
def test_a_session_stays_in_its_project_whatever_takes_its_folder(memory, tmp_path, known_in, change):
    forge = begin(tmp_path / "forge", "Forge", "forge")
    folder = begin((tmp_path if change == "reused" else forge) / "scratch", "Bake", "bakery")
    session = ClaudeSession("long", directory=folder)
    session.user("Order flour")
    memory.import_paths(session.save(tmp_path))
    kept = folder.rename(tmp_path / "kept")
    if change == "reused":
        forge = forge.rename(folder)
    session.user("Order yeast")
    memory.import_paths(session.save(tmp_path))
    assert (known_in(forge), known_in(kept)) == (set(), {"flour", "yeast"})

    session.user("Order salt")
    assert memory.import_paths(session.save(tmp_path), project="by hand").new == 1
    assert memory.recall("salt", "by hand").hits


def test_a_session_follows_its_repository_to_a_remote(memory, tmp_path):
    session = ClaudeSession("long", directory=(folder := begin(tmp_path / "bakery", "Bake")))
    session.user("Order flour")
    memory.import_paths(session.save(tmp_path))
    publish(folder, "bakery")
    session.user("Order yeast")
    memory.import_paths(session.save(tmp_path))
    assert len(memory.recall("order", "git.example/crew/bakery").hits) == 2


@pytest.mark.parametrize("named", [None, "git.example/crew/bakery"], ids=["with its folder", "as in an older store"])
@pytest.mark.parametrize("second", [None, {"commit": "Forge", "remote": "forge"}], ids=str)
def test_a_read_in_a_folder_that_changed_hands_does_not_widen(memory, cli, tmp_path, named, second):
    session = ClaudeSession(directory=(folder := begin(tmp_path / "scratch", "Bake", "bakery")))
    session.user("Order flour")
    memory.import_paths(session.save(tmp_path), project=named)
    shutil.rmtree(folder)
    folder.mkdir() if second is None else begin(folder, **second)
    elsewhere = cli("restore")
    assert "flour" in elsewhere.stdout and "all are covered" in elsewhere.stderr
    assert "flour" not in cli("restore", cwd=folder).stdout


def repoint(folder, name):
    git(folder, "remote", "set-url", "origin", f"https://git.example/{name}")


def clone(source, folder, remote):
    git(source, "clone", "-q", ".", str(folder))
    repoint(folder, remote)
    return folder


def test_a_repository_keeps_its_history_through_every_change_of_remote(memory, tmp_path, work, known_in):
    work(folder := begin(tmp_path / "bakery", "Bake", "bakery"), "flour")
    repoint(folder := folder.rename(tmp_path / "shop"), "guild/shop")
    assert known_in(folder) == {"flour"}
    work(folder, "yeast")
    assert [each.project for each in memory.status().projects] == ["git.example/guild/shop"]
    git(folder, "remote", "remove", "origin")
    work(folder, "salt")
    publish(folder, "bakery")
    work(folder, "rye")
    assert known_in(folder) == known_in(clone(folder, tmp_path / "again", "crew/bakery"))
    assert known_in(folder) == {"flour", "yeast", "salt", "rye"}


@pytest.mark.parametrize("same_folder", [False, True])
def test_the_next_clone_of_a_template_gets_nothing_from_one_that_left_it(tmp_path, work, known_in, same_folder):
    template = begin(tmp_path / "template", "Scaffold")
    work(bakery := clone(template, tmp_path / "first", "crew/template"), "flour")
    repoint(bakery, "crew/bakery")
    work(bakery, "yeast")
    bakery = bakery.rename(tmp_path / "kept") if same_folder else bakery
    forge = clone(template, tmp_path / ("first" if same_folder else "second"), "crew/template")
    assert known_in(forge) == set()
    work(forge, "iron")
    repoint(forge, "crew/forge")
    assert (known_in(forge), known_in(bakery)) == ({"iron"}, {"flour", "yeast"})


@pytest.mark.parametrize(("remote", "expected"), [("guild/forge", set()), ("guild/shop", {"flour", "iron", "yeast"})])
def test_a_remote_that_two_clones_share_goes_only_to_a_new_remote_of_both(tmp_path, work, known_in, remote, expected):
    work(first := begin(tmp_path / "first", "Bake", "bakery"), "flour")
    work(second := clone(first, tmp_path / "second", "crew/bakery"), "iron")
    repoint(first, "guild/shop")
    work(first, "yeast")
    assert (known_in(first), known_in(second)) == ({"yeast"}, {"flour", "iron"})
    repoint(second, remote)
    assert (known_in(second), known_in(first)) == (expected, expected | {"yeast"})


@pytest.mark.parametrize("change", ["moved to another owner", "replaced by a namesake"])
def test_a_store_that_was_split_at_a_change_of_remote_is_joined(memory, tmp_path, known_in, change):
    def as_in_0_2_0(word, folder_key):
        project = {"key": checkout_at(folder).remote, "folder": folder_key}
        memory._store.handle(
            [RecordTurn.of(session={"id": word, "project": project}, role="user", content=f"Order {word}")]
        )

    folder = begin(tmp_path / "bakery", "Bake", "bakery")
    as_in_0_2_0("flour", str(folder))
    if change == "replaced by a namesake":
        memory.flush()
        shutil.rmtree(folder)
        begin(folder, "Forge", "bakery")
    repoint(folder, "guild/bakery")
    as_in_0_2_0("yeast", f"folder2:{folder}")
    assert known_in(folder) == ({"flour", "yeast"} if change == "moved to another owner" else {"yeast"})


def test_a_remote_that_is_set_to_another_project_s_joins_nothing(tmp_path, work, known_in):
    work(bakery := begin(tmp_path / "bakery", "Bake", "bakery"), "flour")
    work(forge := begin(tmp_path / "forge", "Forge", "forge"), "iron")
    repoint(bakery, "crew/forge")
    assert "flour" not in known_in(bakery) | known_in(forge)
    repoint(bakery, "crew/bakery")
    work(bakery, "yeast")
    assert (known_in(bakery), known_in(forge)) == ({"flour", "yeast"}, {"iron"})


@pytest.mark.parametrize(("remote", "follows"), [("client/forge", False), ("guild/bakery", True)])
def test_a_clone_that_has_moved_unseen_keeps_its_remote_s_history(tmp_path, work, known_in, remote, follows):
    work(first := begin(tmp_path / "first", "Bake", "bakery"), "flour")
    work(second := clone(first, tmp_path / "second", "crew/bakery"), "yeast")
    moved = first.rename(tmp_path / "moved")
    repoint(second, remote)
    work(second, "iron")
    assert ("flour" in known_in(second), "iron" in known_in(moved)) == (follows, follows)
