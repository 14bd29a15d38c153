"""After an upgrade, the hooks' worker mends what earlier readers stored."""

import pytest

from continuity import Continuity
from tests.sources.earlier_readers import QUEUED, SKILL, import_as_before, misread_day
from tests.sources.histories import texts


@pytest.mark.parametrize("has_cursors", [True, False])
def test_any_session_s_worker_mends_a_file_that_no_longer_grows(home, claude, recorded, has_cursors):
    tab = claude()
    session, also = misread_day()
    with Continuity(home) as memory:
        import_as_before(memory, session.save(tab.transcripts), also=also)
    if not has_cursors:
        (home / "cursors.db").unlink()

    tab.exchange("Something else.", "Certainly.")

    stored = texts(recorded())
    assert (stored.count(QUEUED), stored.count(SKILL), stored.count("Certainly.")) == (1, 0, 1)
