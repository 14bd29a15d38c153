"""Invariant 5 for ranking: a score depends on the rows that the query may see, and on nothing else."""

import json
import random

import pytest

from continuity import Continuity
from continuity.projections.tables import search_lists

WORDS = ("kiln", "glaze", "clay", "wheel", "cone", "slip", "vent", "bisque", "firing", "fired", "用户", "Ines")
QUERIES = ("kiln glaze", "what did Ines say about the bisque firing?", "用户 vent in January")


def history(seed, count, project):
    pick = random.Random(seed)
    return [
        {
            "project": project,
            "session_id": f"{project} {seed} {pick.randrange(4)}",
            "turn_id": f"{seed} {number}",
            "role": pick.choice(["user", "assistant"]),
            "speaker": pick.choice([None, "Ines"]) if seed else None,
            "content": " ".join(pick.choices(WORDS, k=pick.randint(1, 9))) + pick.choice(".?"),
            "timestamp": f"2026-0{seed + 1}-01T10:{number // 60:02}:{number % 60:02}",
            "embedding": [pick.gauss(0, 1) for _ in range(8)],
        }
        for number in range(count)
    ]


def add(memory, seed, project, count=150):
    turns = history(seed, count, project)
    memory.record_turns(turns)
    for first, second in zip(turns[:20:2], turns[1:20:2], strict=True):
        markdown = f"## WORK\n{first['content']}\n## THREADS\n{second['content']}"
        memory.save_handoff(markdown, project, handoff_id=first["turn_id"][2:], timestamp=first["timestamp"])


def rankings(memory, **moment):
    found = []
    for query in QUERIES:
        hits = memory.recall(query, "pottery", embedding=[1, -1] * 4, **moment).hits
        restored = memory.restore(query, "pottery", **moment)
        assert hits
        found.append([(hit.turn_id, hit.rank, hit.signals) for hit in hits])
        found.append([(each.name, each.rank, each.derived or each.text) for each in restored.sections])
        found.append(restored.confidence)
    return found


def test_later_events_and_other_projects_change_no_score(tmp_path):
    with Continuity(tmp_path / "alone") as alone:
        add(alone, 0, "pottery")
        expected = rankings(alone)

    with Continuity(tmp_path / "crowded") as crowded:
        add(crowded, 1, "other", count=search_lists.SPAN_EVENTS // 2)
        add(crowded, 2, "other", count=search_lists.SPAN_EVENTS // 2 - 70)  # the next lie in two blocks
        add(crowded, 0, "pottery")
        position = crowded.status().position
        assert rankings(crowded) == expected
        add(crowded, 3, "pottery")
        now = rankings(crowded)
        assert now != expected
        assert rankings(crowded, as_of=position) == expected
        assert rankings(crowded, as_of="2026-01-31") == expected

    with Continuity(tmp_path / "crowded") as reopened:
        assert rankings(reopened) == now


@pytest.mark.parametrize("asks_meanwhile", [False, True])
def test_a_turn_that_grew_is_found_once_and_as_it_stood(memory, tmp_path, asks_meanwhile):
    transcript = tmp_path / "session.jsonl"
    positions = []
    for number, (role, text) in enumerate([("user", "Go."), *(("assistant", f"Kiln {each}.") for each in WORDS[1:4])]):
        message = {"id": role, "role": role, "content": [{"type": "text", "text": text}]}
        line = {"type": role, "uuid": f"u{number}", "parentUuid": f"u{number - 1}" if number else None}
        line |= {
            "sessionId": "s",
            "cwd": str(tmp_path),
            "timestamp": f"2026-01-01T10:00:0{number}Z",
            "message": message,
        }
        with transcript.open("a") as file:
            print(json.dumps(line), file=file)
        memory.import_paths([transcript])
        positions.append(memory.status().position)
        if asks_meanwhile:
            memory.recall("kiln")
    for grown, position in enumerate(positions[1:], 1):
        [hit] = memory.recall("kiln", as_of=position).hits
        assert hit.content.count("Kiln") == grown
    assert memory.recall("wheel", as_of=positions[2]).hits == []
