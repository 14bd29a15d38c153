import json

import numpy as np
import pytest
import yaml

from continuity import Continuity, ContinuityError
from continuity.api.door_access import DoorAccess
from tests.embeddings_server import embeddings_server

SESSION = "tui-1767000000000"
START, HOUR = 1_767_000_000_000, 3_600_000
OVERLAY_KEYS = ("O1_structural", "O2_security", "O3_lineage", "O4_mission", "O5_operational", "O6_mathematical")


def node(number, content):
    at = START + number * 9 * HOUR  # pauses that would split any other history
    return {
        "id": f"turn-{at}",
        "type": "conversation_turn",
        "turn_id": f"turn-{at}",
        "role": ("user", "assistant")[number % 2],
        "content": content,
        "timestamp": at,
        "embedding": np.random.default_rng(number).normal(size=768).astype(np.float32).tolist(),
        "novelty": 0.123456789012 + number / 10,
        "importance_score": (8, 0, 2.5)[number % 3],
        "is_paradigm_shift": number == 2,
        "semantic_tags": ["ferry.ts"],
        "overlay_scores": dict.fromkeys(OVERLAY_KEYS, number) | {"O7_strategic": 0, "O7_coherence": 9},
    }


@pytest.fixture
def lattice():
    nodes = [node(*each) for each in enumerate(["Plan the ferry timetable", "Two sailings a day", "Now the fares"])]
    a, b, c = (each["id"] for each in nodes)
    edges = [(a, b, "temporal", 0.5), (a, c, "semantic_similarity", 0.81), (c, b, "conversation_reference", 1.0)]
    figures = {"original_turn_count": 7, "compressed_turn_count": 3, "compression_ratio": 2.33}
    return {
        "nodes": nodes,
        "edges": [dict(zip(("from", "to", "type", "weight"), edge, strict=True)) for edge in edges],
        "metadata": {"session_id": SESSION, "created_at": START + 20 * HOUR, **figures},
    }


@pytest.fixture
def write(tmp_path):
    def write_file(name, document):
        path = tmp_path / "ferry" / ".sigma" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        dump = {".json": json.dumps, ".yaml": yaml.safe_dump, ".txt": str}[path.suffix]
        path.write_text(dump(document), "utf-8")
        return path

    return write_file


def overlay(nodes, score):
    kept = ("turn_id", "role", "content", "timestamp", "embedding", "novelty")
    turns = [{key: each[key] for key in kept} | {"importance": 6, "project_alignment_score": score} for each in nodes]
    return {"session_id": SESSION, "turns": turns, "generated_at": "2025-12-30T10:00:00.000Z"}


def state():
    history = [{"sdk_session": "sdk-1", "timestamp": "2025-12-29T09:00:00Z", "reason": "initial"}]
    times = {"created_at": "2025-12-29T09:00:00Z", "last_updated": "2025-12-30T12:00:00Z"}
    return {"anchor_id": SESSION, "current_session": "sdk-2", "compression_history": history, **times}


def as_float32(lattice):
    return lattice | {"nodes": [n | {"embedding": np.float32(n["embedding"]).tobytes()} for n in lattice["nodes"]]}


def test_a_768_wide_lattice_survives_import_and_export(cli, lattice, tmp_path, write):
    folder = write(f"{SESSION}.lattice.json", lattice).parent
    write(f"{SESSION}.recap.txt", f"COMPRESSED CONVERSATION RECAP (3 key turns)\n9K to 1K\n{'=' * 80}\n\nFerries.\n")
    write(f"{SESSION}.state.json", state())
    cli("import", folder)
    cli("export", "--sigma", out := tmp_path / "out")
    assert as_float32(json.loads((out / f"{SESSION}.lattice.json").read_bytes())) == as_float32(lattice)
    assert (out / f"{SESSION}.recap.txt").read_text().endswith(f"key turns)\n{'=' * 80}\n\nFerries.\n")
    assert json.loads((out / f"{SESSION}.state.json").read_bytes())["current_session"] == "sdk-2"
    coherence = yaml.safe_load((out / "overlays" / "conversation-coherence" / f"{SESSION}.yaml").read_bytes())
    assert [turn["project_alignment_score"] for turn in coherence["turns"]] == [0.9] * 3


def test_our_own_export_imports_as_the_same_lattice(memory, tmp_path):
    for text, vector in (("edit ferry.ts", [1, 0]), ("ferry.ts again", [1, 0.1])):
        memory.record_turn("../../CON", "user", text, embedding=vector, embedding_model="tiny")
    memory.analyze()
    memory.record_turn("../../CON", "user", "still pending")
    assert DoorAccess(memory).export_sigma(tmp_path / "out", None) == 1
    ours = memory.resume("../../CON")
    with Continuity(tmp_path / "other") as other:
        assert other.import_paths(tmp_path / "out").warnings == ()
        theirs = other.resume(ours.segment_key)
    assert (theirs.lattice.nodes, theirs.lattice.edges) == (ours.lattice.nodes, ours.lattice.edges)
    assert theirs.lattice.metadata.embedding_model == "tiny"


def test_analysis_gives_version_2_its_vectors_and_leaves_imported_scores_alone(home, lattice, write):
    del lattice["nodes"][0]["embedding"]
    path = write(f"{SESSION}.lattice.json", lattice | {"format_version": 2})
    with embeddings_server() as server, Continuity(home, embedder="served", embedder_url=server.url) as memory:
        memory.import_paths(path)
        resumed = memory.resume(SESSION)
        assert resumed.pending == 0 and resumed.lattice.nodes[0].embedding_model == "served"
        assert [turn.novelty for turn in resumed.analyses] == [each["novelty"] for each in lattice["nodes"]]
        assert resumed.analyses[1].embedding == lattice["nodes"][1]["embedding"]
        assert resumed.lattice.model_dump()["edges"] == lattice["edges"]
        assert memory.analyze(redo=True).turns == 3
        assert memory.resume(SESSION).analyses[0].novelty == 0.5


def test_overlays_bring_the_turns_and_vectors_that_the_lattice_lacks(memory, lattice, write):
    first, dropped, last = lattice["nodes"]
    write(f"overlays/conversation-structural/{SESSION}.yaml", overlay([first, dropped, last], 1))
    write(f"overlays/conversation-security/{SESSION}.yaml", overlay([dropped], 0.85))
    folder = write(f"{SESSION}.lattice.json", {"nodes": [first | {"embedding": None}, last], "edges": []}).parent
    memory.import_paths(folder)
    turns = memory.resume(SESSION).analyses
    assert [(turn.turn_id, turn.embedding) for turn in turns] == [(n["id"], n["embedding"]) for n in lattice["nodes"]]
    assert turns[0].importance_score == 8
    assert (turns[1].overlay_scores["O1_structural"], turns[1].overlay_scores["O2_security"]) == (1, 8.5)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2)])
def test_files_imported_one_by_one_in_any_order_make_one_session(memory, lattice, write, order):
    paths = [
        write(f"{SESSION}.lattice.json", lattice),
        write(f"overlays/conversation-mission/{SESSION}.yaml", overlay(lattice["nodes"], 4)),
        write(f"{SESSION}.state.json", state()),
    ]
    for index in order:
        memory.import_paths(paths[index])
    [segment] = memory.segments()
    assert (segment.family_key, segment.turns) == (SESSION, 3)
    assert [turn.importance_score for turn in memory.resume("sdk-1").analyses] == [8, 0, 2.5]
    position = memory.replay().position
    for path in paths:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert memory.import_paths(paths[0].parent).errors == ()
    assert memory.replay().position == position


def test_nodes_out_of_order_keep_their_times_and_a_shared_id_loses_no_turn(memory, lattice, write):
    twin = lattice["nodes"][2] | {"content": "in the same millisecond"}
    memory.import_paths(write(f"{SESSION}.lattice.json", lattice | {"nodes": [*lattice["nodes"][::-1], twin]}))
    turns = [(turn.timestamp, turn.content) for turn in memory.resume(SESSION).analyses]
    assert turns == [(each["timestamp"], each["content"]) for each in (*lattice["nodes"], twin)]


def test_the_older_state_file_names_the_session_that_followed(memory, lattice, write):
    write(f"{SESSION}.lattice.json", lattice)
    old = {"timestamp": "2025-12-30T12:00:00Z", "oldSessionId": SESSION, "newSessionId": f"{SESSION}-sigma-1"}
    memory.import_paths(write(f"{SESSION}.state.json", old).parent)
    assert len(memory.resume(f"{SESSION}-sigma-1").lattice.nodes) == 3


def test_bad_parts_are_reported_and_the_rest_lands(memory, lattice, write):
    lattice["nodes"][1]["embedding"][5] = float("nan")
    lattice["nodes"] += [node(3, "too narrow") | {"embedding": [1, 2]}, node(4, "no role") | {"role": 7}, "junk"]
    lattice["edges"].append({"from": "nobody", "to": "nothing", "type": "temporal", "weight": 1})
    report = memory.import_paths(write(f"{SESSION}.lattice.json", lattice))
    assert report.skipped == 5 and "NaN" in str(report.warnings)
    assert [len(turn.embedding) for turn in memory.resume(SESSION).analyses] == [768, 0, 768, 0]


def test_a_file_that_was_cut_short_is_named(memory, lattice, write):
    path = write(f"{SESSION}.lattice.json", lattice)
    path.write_bytes(path.read_bytes()[:-50])
    [error] = memory.import_paths(path).errors
    assert "not valid JSON at line 1" in error
    with pytest.raises(ContinuityError, match="no session"):
        memory.resume(SESSION)
