"""However writes, flushes and erasures fall, the tables and files that were kept up equal a rebuild."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest
from freezegun import freeze_time

from continuity import ContinuityError

EDIT = {"id": "c1", "name": "Edit", "input": {"file_path": "src/a.py", "new_string": "tea"}}


def random_step(memory, clock, chance):
    pick = chance.choice
    project, other = (pick(["shop", "acme.dev/team/app", "app", None]) for _ in range(2))
    key, session, mark = pick(["chat", "mail"]), pick(["s1", "s2", "s3"]), f"{pick('tthr')}{chance.randint(1, 20)}"
    family, role = pick([key, key, None]), pick(["user", "assistant"])
    text = pick(["Ann likes tea.", "Always call Ann before noon.", "We chose pears in src/a.py.", "tea"])
    whole = pick([{"turn": mark}, {"handoff": mark}, {"project": project}, {"session_id": session}, {"since": "1h"}])
    steps = [
        *[lambda: memory.record_turn(session, role, text, family, project, tools=pick([[], [EDIT]]))] * 5,
        *[memory.flush] * 2,
        lambda: clock.tick(timedelta(hours=5)),
        lambda: memory.forget(pick(["tea", "pears", "Ann"]), project=project),
        lambda: memory.forget(**whole),
        lambda: memory.save_handoff(f"## WORK\n{text}", project, family, pick([None, "1"])),
        lambda: memory.supersede(mark),
        lambda: memory.abandon(mark),
        lambda: memory.split(key),
        lambda: memory.change_session(key, session),
        lambda: memory.set_entity(text, project),
        lambda: memory.remember(text, project),
        lambda: memory.record_compaction(session, text),
        lambda: memory.compact(session),
        lambda: memory.merge_projects(project, other),
        lambda: memory.record_result(key, "c1", text),
    ]
    with suppress(ContinuityError):  # a random mark or name is often unknown
        pick(steps)()


@pytest.mark.parametrize("seed", range(15))
def test_a_random_history_verifies(memory, seed):
    chance = random.Random(seed)
    with freeze_time("2026-03-02T09:00Z") as clock:
        for _ in range(40):
            random_step(memory, clock, chance)
        assert memory.status().position > 10
        assert memory.verify().problems == []


def test_a_handoff_in_another_project_changes_the_index_of_its_segments_project(memory):
    memory.record_turn("s", "user", "Fire the kiln.", session_key="chat", project="pots")
    memory.flush()
    memory.save_handoff("## WORK\nSowed beans.", "beds", "chat")
    assert memory.verify().problems == []
    memory.forget(project="beds")
    assert memory.verify().problems == []


def test_an_adoption_that_parts_a_lattice_changes_its_file(memory):
    with freeze_time("2026-03-02T09:00Z") as clock:
        memory.record_turn("s", "user", "Fire the kiln.")
        memory.split("chat")
        clock.tick(timedelta(hours=5))
        memory.record_turn("s", "user", "Glaze the pots.")
        memory.flush()
        memory.change_session("chat", "s")
        assert memory.verify().problems == []
