"""A day's work through the real hook processes."""

from continuity.analysis.text.tokens import count_tokens
from tests.service.hosts.agents import git, repository, settle


def test_a_whole_day(home, project, claude, codex, recorded, tmp_path):
    yesterday = {"hours_ago": 20}
    git(project, "checkout", "-q", "-b", "fix/manifest")
    worktree = tmp_path / "ferry-tides"
    git(project, "worktree", "add", "-q", "-b", "feat/tides", worktree)

    # The first start has nothing to tell.
    first = claude(branch="fix/manifest", **yesterday)
    assert first.start() is None
    assert first.hook("UserPromptSubmit", prompt="The deck manifest counts trailers twice. Fix it.") is None
    first.exchange(
        "The deck manifest counts trailers twice. Fix it.",
        "A trailer is listed under its tractor and on its own.",
        name="Edit",
        input={"file_path": str(project / "deck/manifest.py"), "old_string": "a", "new_string": "b"},
    )
    plan = [
        {"content": "Count each trailer once", "status": "completed"},
        {"content": "Recount May", "status": "pending"},
    ]
    first.tool("TodoWrite", {"todos": plan})
    first.exchange(
        "no, don't touch the customs export",
        "Understood. One test still fails.",
        name="Bash",
        input={"command": "pytest tests/deck"},
        output="1 failed, 11 passed",
        error=True,
    )

    # A second tab, of another host, works in a worktree. A third works on something else altogether.
    second = codex(worktree, branch="feat/tides", **yesterday)
    assert "trailers twice" in second.start()
    second.exchange("Load the tide tables for Holyhead.", "The tables load from the harbour feed.")
    stranger = claude(repository(tmp_path / "bakery"), **yesterday)
    assert stranger.start() is None
    stranger.exchange("Scale the sourdough recipe.", "Scaled to forty loaves.")

    # Compaction gives the first tab its own words, plan, commands and files.
    after_compaction = first.compact()
    for expected in ("no, don't touch the customs export", "Recount May", "pytest tests/deck", "deck/manifest.py"):
        assert expected in after_compaction
    assert "Holyhead" not in after_compaction

    # /clear gives one line. The host then dies in the middle of a turn, and calls no hook for it.
    cleared_session = first.session
    after_clear = first.clear()
    assert "recall" in after_clear
    assert "trailers" not in after_clear
    assert len(after_clear.splitlines()) == 1
    first.exchange("Now print lane numbers on the boarding cards.", "The cards show the lane.")
    settle(home)
    first.user("Lane 9 is for livestock only, say so on the card.")
    first.assistant("Adding the livestock notice.")

    # The next morning leads with this branch, with the turns that the crash cut off.
    morning = claude(branch="fix/manifest").start()
    assert "livestock" in morning
    assert morning.index("boarding cards") < morning.index("OTHER WORK") < morning.index("Holyhead")
    assert "trailers" not in morning
    assert "sourdough" not in morning
    assert count_tokens(morning) <= 1000
    assert "hours ago" in claude(stranger.folder).start()

    memory = recorded()
    before, after = memory.segments(f"session:{cleared_session}")
    assert (before.session_ids, after.session_ids) == ([cleared_session], [first.session])
    assert (after.reason, after.active) == ("reset", True)
    assert len({segment.family_key for segment in memory.segments()}) == 3
    assert "trailers twice" in memory.recall("trailers").text
    assert len(memory.log(type="context_compacted")) == 1
    assert len(memory.log(type="restore_served")) == 5
    assert memory.import_paths().new == 0
    assert memory.verify().ok
    assert not (home / "hooks.log").exists()
