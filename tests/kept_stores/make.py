"""Writes this version's kept store: `python -m tests.kept_stores.make`. A released one never changes."""

import json
import tempfile
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

from freezegun import freeze_time

from continuity import Continuity
from continuity.api.door_access import DoorAccess
from continuity.commands.focus import TouchConcepts
from continuity.commands.turns.correct import CorrectSession, CorrectTurn
from continuity.commands.turns.record import AbandonTurns, RecordTurn
from continuity.events.envelope import event_id
from continuity.events.types import PAYLOADS, TurnBody, TurnCorrected
from tests.embeddings_server import embeddings_server, word_vector

FOLDER = Path(__file__).parent
HANDOFF = "# HANDOFF S1 — orchard\n## DECISIONS\n- Prune in {}.\n## THREADS\n- Order new stakes\n"


def live_a_little(memory, clock):
    """Every type of event happens at least once."""
    handle = memory._store.handle
    session = {"id": "s1", "host": "codex", "directory": "/srv/orchard", "branch": "main", "project": "plot"}
    handle([RecordTurn.of(session=session, role="user", content="When do we prune the pear trees?", turn_id="ask")])
    session["project"] = {"key": "orchard", "formers": ["plot"]}
    reply = {"session": session, "role": "assistant", "source_key": "host:reply", "turn_id": "reply"}
    handle([RecordTurn.of(**reply, content="Let me look.", revision=1)])
    call = {"name": "Read", "input": {"file_path": "pears.md"}}
    for revision, tool in enumerate([call, call | {"output": "Dormant until March."}], 2):
        handle([RecordTurn.of(**reply, content="Let me look. In February.", tools=[tool], revision=revision)])
        clock.tick(timedelta(minutes=5))
    handle([RecordTurn.of(session=session, role="user", content="And plums?", source_key="host:plums")])
    handle([AbandonTurns.of(source_keys=["host:plums"])])
    plums = event_id("host:plums")
    notice = TurnCorrected(turn=plums, reader=2, role="system", kind="notice", body=TurnBody(content="And plums?"))
    handle([CorrectTurn(correction=notice), CorrectSession(first_turn=plums)])
    memory.change_session("garden", "s1")
    memory.record_compaction("s1", "Pears are pruned in February.")
    memory.save_handoff(HANDOFF.format("January"), "orchard", "garden")
    edited = memory.save_handoff(HANDOFF.format("February"), "orchard", "garden")
    memory.set_entity("pears", "orchard")
    memory.remember("Never prune in a frost.", "orchard")
    handle([TouchConcepts.of(counts={"stakes": 2}, project="orchard")])
    memory.describe_overlay("mission", "Healthy fruit trees", "orchard")

    clock.tick(timedelta(days=1))
    memory.record_turn("s2", "user", "梨の剪定: the gate code is 8642.", session_key="garden", speaker="Owner")
    memory.record_turn("s2", "user", "Said by mistake.", turn_id="mistake")
    later = memory.record_turn("s2", "assistant", "March is better.", embedding=[0.6, 0.8], embedding_model="own")
    memory.supersede(f"h{edited.position}.1", by=f"t{later.position}")
    memory.analyze()
    memory.compact("s2")
    restored = memory.restore("prune")
    DoorAccess(memory).record_served("SessionStart", restored.basis, restored.marks, restored.tokens, project="orchard")
    memory.forget("8642")
    memory.forget(turn="mistake")
    memory.split("garden")
    mine = memory.for_owner("u-1")
    mine.record_turn("c1", "assistant", "", "chat", tools=[{"id": "c", "name": "frost"}], item={"type": "call"})
    mine.record_result("chat", "c", "None tonight.")


def contents_of(memory):
    """What every later version must find in the store. Wording and ranking may change, so they are left out."""
    return {
        "head": memory.verify().head,
        "events": [entry.type for entry in memory.log()],
        "segments": [[each.family_key, each.segment_key, each.reason, each.turns] for each in memory.segments()],
        "turns": [
            [node.role, node.content] for session in ("s1", "s2") for node in memory.resume(session).lattice.nodes
        ],
        "entity": memory.entity("orchard").name,
    }


def small_vectors(texts):
    return 200, {"data": [{"index": index, "embedding": word_vector(text, 8)} for index, text in enumerate(texts)]}


def main():
    kept = FOLDER / f"{version('agent-continuity')}.db"
    if kept.exists():
        raise SystemExit(f"{kept.name} exists. Raise the version, or remove the file if it was never released.")
    with (
        tempfile.TemporaryDirectory() as home,
        embeddings_server(small_vectors) as server,
        freeze_time("2026-02-02T09:00Z") as clock,
        Continuity(home, embedder="by-words", embedder_url=server.url, timezone="UTC", log_url=None) as memory,
    ):
        live_a_little(memory, clock)
        contents = contents_of(memory)
        assert set(contents["events"]) == set(PAYLOADS), f"add {set(PAYLOADS) - set(contents['events'])}"
        memory.backup(kept)
    kept.with_suffix(".json").write_text(json.dumps(contents, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
