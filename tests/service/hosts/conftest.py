from pathlib import Path

import pytest

from continuity import Continuity
from tests.service.hosts.agents import ClaudeTab, CodexTab, repository, settle, wait_until, worker_is_running


@pytest.fixture(autouse=True)
def _no_worker_outlives_its_test(home, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.setenv("CONTINUITY_DAILY_HOUR", "-1")  # these tests run on the real clock, at any hour
    yield
    if (home / "spool").is_dir():
        wait_until(lambda: not worker_is_running(home), "the worker to exit")


@pytest.fixture
def project(tmp_path):
    return repository(tmp_path / "ferry")


@pytest.fixture
def claude(home, project):
    """Open a tab of Claude Code."""

    def open_tab(folder=project, **options):
        return ClaudeTab(home, folder, Path.home() / ".claude" / "projects" / folder.name, **options)

    return open_tab


@pytest.fixture
def codex(home, project):
    return lambda folder=project, **options: CodexTab(home, folder, Path.home() / ".codex" / "sessions", **options)


@pytest.fixture
def recorded(home):
    """The store, once the worker has finished."""
    opened = []

    def when_settled():
        settle(home)
        opened.append(Continuity(home))
        return opened[-1]

    yield when_settled
    for memory in opened:
        memory.close()
