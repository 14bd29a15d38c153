import json
import shutil

import numpy as np
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from continuity import Continuity
from continuity.analysis.models.embedding import DEFAULT_MODEL
from continuity.analysis.text.cleaning import clean

NODE_FIELDS = {
    *("id", "type", "turn_id", "role", "content", "timestamp", "embedding"),
    *("novelty", "importance_score", "is_paradigm_shift", "semantic_tags", "overlay_scores"),
}


def record(memory, texts, session_id="s", embedding=(1, 2, 3)):
    memory.record_turns(
        {"session_id": session_id, "role": "user", "content": text, "embedding": embedding} for text in texts
    )
    memory.analyze()
    memory.flush()


def files(home):
    return {path: path.read_bytes() for pattern in ("lattices/*", "overlays/*/*") for path in home.glob(pattern)}


def lattice_of(memory, home, session_id="s"):
    return json.loads((home / "lattices" / f"{memory.resume(session_id).segment_key}.lattice.json").read_bytes())


def test_a_replay_with_the_embedder_off_gives_the_same_bytes(home):
    with Continuity(home, embedder=DEFAULT_MODEL) as memory:
        record(memory, ["Deploy with Docker", "Run the tests. " * 90, "Hash the passwords"], embedding=None)
        memory.compact("s", 100)
    before = files(home)
    assert {path.suffix for path in before} == {".json", ".txt", ".yaml"}
    shutil.rmtree(home / "lattices")
    shutil.rmtree(home / "overlays")
    (home / "views.db").unlink()
    with Continuity(home, embedder="none") as memory:
        memory.replay()
    assert files(home) == before


def test_the_file_holds_every_field_and_is_what_resume_returns(home, memory):
    record(memory, ["edit config_loader", "as mentioned, config_loader again"])
    lattice = lattice_of(memory, home)
    assert all(node.keys() == NODE_FIELDS and len(node["overlay_scores"]) == 7 for node in lattice["nodes"])
    assert lattice["metadata"].keys() >= {"session_id", "created_at", "original_turn_count", "compression_ratio"}
    assert lattice == memory.resume("s").lattice.model_dump(exclude_none=True)


def test_edges_grow_linearly_even_where_every_turn_resembles_every_other(home, memory):
    record(memory, [f"as mentioned earlier, see part_{n % 7} and unit_{n % 11} and kit_{n % 13}" for n in range(200)])
    assert 200 * 3 < len(lattice_of(memory, home)["edges"]) <= 200 * 6


def test_a_turn_joins_its_best_overlay_and_at_most_two_more(home, memory):
    everything = "architecture modules layers refactoring, login passwords secrets attacks, deploy docker release "
    everything += "install, theorem proof formula matrix, tests lint coverage assertions"
    record(memory, [everything, "login passwords"])
    overlays = {path.parent.name: yaml.safe_load(path.read_bytes()) for path in home.glob("overlays/*/*.yaml")}
    contents = [turn["content"] for overlay in overlays.values() for turn in overlay["turns"]]
    assert (contents.count(everything), contents.count("login passwords")) == (3, 1)
    security = overlays["conversation-security"]
    assert security.keys() == {"session_id", "turns", "generated_at"}
    assert security["turns"][0]["project_alignment_score"] == memory.overlay("security").turns[0].score / 10


@settings(max_examples=25, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text(st.sampled_from("a \n\t\"'\\:#-[{&*!|\x07\x1b\x7f\x85\xa0\u2028\ufeff\uffff😀"), min_size=1),
    st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), max_size=6),
)
def test_text_and_vectors_come_back_from_the_yaml_as_they_went_in(tmp_path_factory, text, numbers):
    home, vector = tmp_path_factory.mktemp("home"), [1e-7, 2e20, -1.5e-9, *numbers]
    with Continuity(home) as memory:
        record(memory, [text := f"{text} passwords {text}"], "../../x", vector)
    [path] = home.glob("overlays/*/*.yaml")
    [turn] = yaml.safe_load(path.read_bytes())["turns"]
    assert turn["content"] == clean(text)
    assert all(isinstance(number, float) for number in turn["embedding"])
    assert np.array_equal(np.float32(turn["embedding"]), np.float32(vector))


def test_only_the_segments_that_changed_are_written(home, memory):
    record(memory, ["passwords"], "quiet")
    untouched = {path: path.stat().st_ino for path in files(home)}
    record(memory, ["secrets"], "busy")
    assert {path: path.stat().st_ino for path in untouched} == untouched
    assert len(files(home)) == 2 * len(untouched)


@pytest.mark.parametrize("embeddings", [True, False])
def test_a_setting_leaves_the_embeddings_out(home, embeddings):
    with Continuity(home, file_embeddings=not embeddings) as memory:
        record(memory, ["passwords"])
    Continuity(home, file_embeddings=embeddings).close()
    for content in files(home).values():
        document = yaml.safe_load(content)
        [turn] = document.get("nodes") or document["turns"]
        assert ("embedding" in turn, document.get("format_version")) == (embeddings, None if embeddings else 2)
