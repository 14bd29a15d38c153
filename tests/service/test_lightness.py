"""What a store does without: the model where it is of no use, and vectors that say nothing."""

import importlib
import json
import os
import pkgutil
import re
import subprocess
import sys

import numpy as np
import pytest

import continuity
from continuity import Continuity
from continuity.analysis.models.default import DEFAULT_MODEL
from continuity.analysis.models.embedding import choose_embedder
from continuity.analysis.text.patterns import lazy_pattern
from continuity.api.door_access import DoorAccess
from continuity.capture.spool import Spool
from continuity.hosts.hooks.start_worker import FOR_HISTORY
from tests.embeddings_server import embeddings_server

RECALL = """
import atexit, sys
from continuity.__main__ import main
atexit.register(lambda: print("onnxruntime" in sys.modules))
main()
"""


def recall(home, embedder=""):
    command = [sys.executable, "-c", RECALL, "--home", home, "recall", "--json", "which pet is unwell?"]
    environment = os.environ | {"CONTINUITY_EMBEDDER": embedder}
    printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    answer, _, loaded = printed.strip().rpartition("\n")
    return [hit["content"] for hit in json.loads(answer)["hits"]], loaded == "True"


def test_a_recall_loads_the_model_only_where_there_are_vectors_and_it_is_on(home):
    said = ["My dog has been sick since Monday.", "The invoice is due in March.", "We painted the fence green."]
    with Continuity(home, embedder=DEFAULT_MODEL) as memory:
        for number, text in enumerate(said):
            memory.record_turn(f"s{number}", "user", text)
        assert recall(home) == ([], False)
        memory.analyze()
    assert recall(home) == (said[:1], True)
    assert recall(home, "none") == ([], False)


def test_a_turn_with_no_words_is_scored_and_found_without_a_vector(home):
    with embeddings_server() as server, Continuity(home, embedder="words", embedder_url=server.url) as memory:
        memory.record_turn("s", "user", "Run the checks.")
        memory.record_turn("s", "assistant", "", tools=[{"name": "Bash", "input": {"command": "pytest kiln.py"}}])
        assert (memory.analyze().turns, memory.status().pending_analyses) == (2, 0)
        assert not any("kiln" in text for request in server.requests for text in request["input"])
        spoken, silent = memory.resume("s").lattice.nodes
        assert (len(spoken.embedding), len(silent.embedding)) == (768, 0)
        assert "kiln.py" in silent.semantic_tags
        assert silent.turn_id in [hit.turn_id for hit in memory.recall("kiln.py").hits]


def test_a_file_holds_a_models_vector_closely_and_a_supplied_one_exactly(home):
    text, supplied = "Hash the passwords with Argon2.", np.float32([0.123456789, -7.00001, 1e-9])
    with Continuity(home, embedder=DEFAULT_MODEL) as memory:
        memory.record_turn("s", "user", text)
        memory.record_turn("s", "user", "Mine.", embedding=supplied.tolist())
        memory.analyze()
    [path] = home.glob("lattices/*.json")
    made, given = (np.float32(node["embedding"]) for node in json.loads(path.read_text())["nodes"])
    assert made @ choose_embedder().embed([text])[0] == pytest.approx(1, abs=0.002)
    assert given.tolist() == supplied.tolist()


def test_the_newest_work_is_analysed_first(home):
    with embeddings_server() as server, Continuity(home, embedder="words", embedder_url=server.url) as memory:
        for name, day in (("middle", 2), ("new", 3), ("old", 1)):
            turn = {"session_id": name, "role": "user", "timestamp": f"2026-03-0{day}T10:00Z"}
            memory.record_turns(turn | {"content": f"{name} remark {number}"} for number in range(512))
        DoorAccess(memory).analyze_while(lambda: memory.status().pending_analyses == 3 * 512)
        assert [memory.resume(name).pending for name in ("new", "middle", "old")] == [0, 512, 512]


def test_every_lazy_pattern_compiles():
    for module in pkgutil.walk_packages(continuity.__path__, "continuity."):
        importlib.import_module(module.name)
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("continuity.")]
    lazy = [each for module in modules for each in vars(module).values() if type(each) is type(lazy_pattern(""))]
    assert len(lazy) > 200
    assert all(isinstance(each.search(""), re.Match | None) for each in lazy)


@pytest.mark.parametrize(("flags", "turns", "niceness"), [([FOR_HISTORY], 1, 10), ([], 101, 10), ([], 1, 0)])
def test_the_worker_analyses_history_at_low_priority(home, memory, flags, turns, niceness):
    memory.record_turns({"session_id": "s", "role": "user", "content": f"Pot {number}."} for number in range(turns))
    Spool(home).create()
    script = """import os, runpy; runpy.run_module("continuity.hosts.hooks.worker", run_name="__main__")
print(os.nice(0))"""
    with embeddings_server() as server:
        environment = os.environ | {"CONTINUITY_EMBEDDER": "words", "CONTINUITY_EMBEDDER_URL": server.url}
        printed = subprocess.check_output([sys.executable, "-c", script, home, *flags], env=environment)
    assert (int(printed), memory.status().pending_analyses) == (max(niceness, os.nice(0)), 0)
