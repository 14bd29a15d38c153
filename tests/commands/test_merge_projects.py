"""Two projects that are merged by hand are one from then on, and lose nothing."""

import json
import shutil

import pytest

from continuity import Continuity, ContinuityError
from tests.commands.test_checkouts import begin, copies, known_in, publish, work  # noqa: F401
from tests.service.hosts.agents import git

# ruff: noqa: F811

KINDS = {"plain": None, "local": {"commit": "{}"}, "remote": {"commit": "{}", "remote": "{}"}}


def make(folder, kind="plain"):
    if KINDS[kind] is None:
        folder.mkdir()
        return folder
    return begin(folder, **dict.fromkeys(KINDS[kind], folder.name))


def projects(memory, **moment):
    return [each.project for each in memory.status(**moment).projects]


def handoffs(memory, project):
    return sorted(each.text for each in memory.restore(project=project, full=True).sections if each.session)


@pytest.fixture
def two(memory):
    for name, word in (("/code/draft", "flour"), ("/code/shop", "yeast")):
        memory.record_turn(word, "user", f"Order {word}", project=name)
        memory.save_handoff(f"# HANDOFF S1\n## WORK\nWeighed {word}.", name)
    return memory


def test_either_name_reads_and_writes_the_joined_project(two):
    before = two.status().position
    merged = two.merge_projects("draft", "shop")
    assert (merged.project, merged.position, merged.duplicate) == ("/code/shop", before + 1, False)
    two.record_turn("later", "user", "Order salt", project="/code/draft")
    saved = two.save_handoff("## WORK\nSwept.", "draft")
    assert (saved.project, saved.number, projects(two)) == ("/code/shop", 2, ["/code/shop"])
    assert [len(two.recall("order", name).hits) for name in ("draft", "shop", "/code/draft")] == [3, 3, 3]
    assert len(two.recall("order", "shop", as_of=before).hits) == 1
    assert two.verify().ok


def test_a_repeat_and_a_merge_back_change_nothing_and_a_chain_joins_all(two):
    position = two.merge_projects("draft", "shop").position
    for again in (two.merge_projects("draft", "shop"), two.merge_projects("shop", "draft")):
        assert (again.project, again.position, again.duplicate) == ("/code/shop", position, True)
    two.record_turn("third", "user", "Order salt", project="market")
    two.merge_projects("draft", "market")
    assert (projects(two), len(two.recall("order", "shop").hits)) == (["market"], 3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("drfat", "/code/shop", "no project 'drfat'"),
        ("draft", "", "no project ''"),
        ("draft", "shop", "several projects"),
        ("draft", "draft", "twice"),
        (None, "draft", "old: expected text"),
    ],
)
def test_a_bad_name_is_refused(two, old, new, cause):
    position = two.record_turn("other", "user", "Hello", project="/other/shop").position
    with pytest.raises(ContinuityError, match=cause):
        two.merge_projects(old, new)
    assert two.status().position == position


def test_handoffs_of_one_id_both_stay_and_are_edited_and_forgotten_apart(two, home):
    two.merge_projects("draft", "shop")
    assert two.save_handoff("# HANDOFF S1\n## WORK\nWeighed flour.", "shop").duplicate
    edited = two.save_handoff("# HANDOFF S1\n## WORK\nSifted flour.", "/code/draft")
    two.save_handoff("# HANDOFF S1\n## WORK\nProved yeast.", "shop")
    two.flush()
    assert (edited.version, handoffs(two, "shop")) == (2, ["Proved yeast.", "Sifted flour."])
    assert sorted(path.read_text()[-6:] for path in home.glob("handoffs/*/*.md")) == ["flour.", "yeast."]
    assert two.replay(check=True).differences == []
    with pytest.raises(ContinuityError, match="several handoffs"):
        two.forget(handoff="S1")
    two.forget(handoff=f"h{edited.position}")
    assert handoffs(two, "shop") == ["Proved yeast."]


@pytest.mark.parametrize("swapped_before", [False, True])
def test_an_export_carries_the_merge_and_both_handoffs(two, used_store, tmp_path, swapped_before):
    other = used_store("other")
    if swapped_before:
        other.import_paths(two.export(tmp_path / "early.jsonl").path)
    two.merge_projects("draft", "shop")
    two.save_handoff("# HANDOFF S1\n## WORK\nSifted flour.", "/code/draft")
    path = two.export(tmp_path / "shop.jsonl", project="draft").path
    assert other.import_paths(path).errors == other.import_paths(path).errors
    assert two.import_paths(other.export(tmp_path / "back.jsonl", project="shop").path).new == 0
    for each in (two, other):
        assert handoffs(each, "draft") == ["Sifted flour.", "Weighed yeast."]
        assert len(each.recall("order", "shop").hits) == 2


def test_forgetting_the_joined_project_takes_both(two):
    two.merge_projects("draft", "shop")
    two.forget(project="shop")
    assert (two.recall("order").hits, handoffs(two, None)) == ([], [])


@pytest.mark.parametrize("excluded", ["draft", "shop"])
def test_an_excluded_project_is_not_merged_and_a_joined_one_is_excluded_whole(two, home, excluded):
    with Continuity(home, excluded_projects=[excluded]) as strict:
        with pytest.raises(ContinuityError, match="excluded_projects"):
            strict.merge_projects("draft", "shop")
        assert not two.merge_projects("draft", "shop").duplicate
        for name in ("/code/draft", "/code/shop"):
            with pytest.raises(ContinuityError, match="excluded_projects"):
                strict.record_turn("later", "user", "Order salt", project=name)


@pytest.mark.parametrize("new_kind", KINDS)
@pytest.mark.parametrize("old_kind", KINDS)
def test_both_folders_stay_in_the_joined_project_as_they_grow(memory, tmp_path, work, known_in, old_kind, new_kind):
    old, new = make(tmp_path / "draft", old_kind), make(tmp_path / "shop", new_kind)
    work(old, "flour")
    work(new, "yeast")
    memory.merge_projects("draft", "shop")
    work(old, "salt")
    assert len(memory.recall("order", "shop").hits) == 3
    for folder, kind in ((old, old_kind), (new, new_kind)):
        if kind == "plain":
            git(folder, "init", "-q")
            git(folder, "commit", "-q", "--allow-empty", "-m", folder.name)
            work(folder, "salt")
        if kind != "remote":
            publish(folder, folder.name)
    assert known_in(old) == known_in(new) == {"flour", "yeast", "salt"}
    assert projects(memory) == ["git.example/crew/shop"]
    shutil.rmtree(old)
    assert known_in(begin(old, "Something else")) == set()


def test_all_copies_of_a_repository_with_no_remote_are_merged(memory, tmp_path, copies, work, known_in):
    for folder, word in zip([*copies, make(tmp_path / "shop")], ["flour", "iron", "yeast"], strict=True):
        work(folder, word)
    memory.merge_projects("bakery", "shop")
    assert known_in(copies[1].rename(tmp_path / "smithy")) == {"flour", "iron", "yeast"}
    assert len(projects(memory)) == 1


def test_the_command_joins_a_moved_folder_and_not_the_next_in_its_place(memory, cli, tmp_path, work, known_in):
    work(old := make(tmp_path / "draft"), "flour")
    (old / "HANDOFF.md").write_text("## WORK\nWeighed flour.")
    memory.import_paths(old / "HANDOFF.md")
    new = old.rename(tmp_path / "shop")
    assert json.loads(cli("project", "merge", "../draft/", ".", "--json", cwd=new).stdout)["project"] == str(new)
    assert "one project already" in cli("project", "merge", old, new).stdout
    work(old, "yeast")
    assert memory.import_paths(new / "HANDOFF.md").new == 0
    assert (known_in(new), known_in(make(old))) == ({"flour", "yeast"}, set())


def test_the_command_joins_a_removed_worktree_and_takes_no_typo_for_a_folder(cli, tmp_path, work, known_in):
    work(shop := make(tmp_path / "shop", "remote"), "flour")
    git(shop, "worktree", "add", "-q", "-b", "fix", str(tmp_path / "shop-fix"))
    git(shop, "worktree", "remove", str(tmp_path / "shop-fix"))
    work(tmp_path / "shop-fix", "yeast")
    assert "no project 'shpo'" in cli("project", "merge", "shop-fix", "shpo", cwd=shop, status=1).stderr
    assert "nothing is recorded" in cli("project", "merge", make(tmp_path / "empty"), shop, status=1).stderr
    assert "into git.example/crew/shop" in cli("project", "merge", tmp_path / "shop-fix", shop).stdout
    assert known_in(shop) == {"flour", "yeast"}
