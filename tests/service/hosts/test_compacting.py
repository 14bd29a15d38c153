"""Claude Code runs SessionStart before its transcript shows the compaction, or a rewind that came just before."""

import pytest

from tests.service.hosts.agents import ClaudeTab


@pytest.fixture
def tab(home, tmp_path):
    tab = ClaudeTab(home, tmp_path, tmp_path / "transcripts")
    tab.exchange("Build the ledger.", "It is built.")
    return tab


def compact(tab, *, typed):
    """In the host's own order. Returns what SessionStart gave."""
    if typed:
        tab.write({"type": "file-history-snapshot", "messageId": "to-come", "isSnapshotUpdate": False})
    context = tab.hook("SessionStart", source="compact")
    tab.record("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=tab.last)
    tab.user("The work so far.", isCompactSummary=True)
    return context


def test_a_prompt_that_was_rewound_before_a_typed_compact_is_not_handed_back(tab):
    kept = tab.last
    tab.exchange("Drop the ledger table.", "Dropped.")
    tab.last = kept
    assert compact(tab, typed=True) is None

    restore = tab.hook("UserPromptSubmit", prompt="What next?")
    assert "Build the ledger." in restore
    assert 'after="compaction 1' in restore
    assert "Drop" not in restore
    assert tab.hook("UserPromptSubmit", prompt="And then?") is None


def test_a_resume_makes_up_for_the_restore_that_was_waiting(tab):
    compact(tab, typed=True)
    assert "Build the ledger." in tab.start("resume")
    assert tab.hook("UserPromptSubmit", prompt="What next?") is None


def test_an_automatic_compaction_is_restored_at_once_and_counted(tab):
    for number in (1, 2):
        assert f'after="compaction {number}' in compact(tab, typed=False)
        assert tab.hook("UserPromptSubmit", prompt="Add totals.") is None
        tab.exchange("Add totals.", "They are added.")
    assert 'after="compaction 3' in tab.compact()
