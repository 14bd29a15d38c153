from contextlib import ExitStack

import pytest

from continuity import Continuity


@pytest.fixture
def machine(tmp_path):
    """Open a store in a home of that name."""
    with ExitStack() as stack:
        yield lambda name, **settings: stack.enter_context(Continuity(tmp_path / name, **settings))


@pytest.fixture
def send(tmp_path):
    """Export from one store and import into another."""

    def run(source, target, project=None):
        report = target.import_paths(source.export(tmp_path / "sent.jsonl", project=project).path, analyze=False)
        assert (report.skipped, report.errors) == (0, ()), report
        return report

    return run
