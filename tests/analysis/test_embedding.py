import os
import subprocess
import sys

import numpy as np
import pytest

from continuity.analysis.models.default import DEFAULT_REVISION
from continuity.analysis.models.download import cached_files
from continuity.analysis.models.embedder import EmbedderError
from continuity.analysis.models.embedding import DEFAULT_MODEL, choose_embedder, embed_passages
from tests.embeddings_server import embeddings_server, word_vector


@pytest.fixture(scope="module")
def model():
    embedder = choose_embedder()
    embedder.embed(["fetch the model"])
    return embedder


def test_texts_that_mean_the_same_lie_close(model):
    car, automobile, soup = model.embed(["my car will not start", "the automobile is broken down", "lentil soup"])
    assert car.shape == (384,) and car.dtype == np.float32
    assert car @ car == pytest.approx(1)
    assert car @ automobile > car @ soup + 0.2


def test_a_vector_does_not_depend_on_its_batch(model):
    texts = ["a much longer sentence about retries " * 6, "ok", "", "half a pair \ud83d", "修复用户身份验证"]
    np.testing.assert_allclose(model.embed(texts), [model.embed_query(text) for text in texts], atol=1e-5)


def test_the_end_of_a_long_text_has_a_vector_of_its_own(model):
    text = "The build step copies the assets. " * 200 + "\n\n" + "Penguins huddle through the polar winter. " * 6
    [rows] = embed_passages(model, [text])
    similarities = rows @ model.embed_query("birds in Antarctica")
    assert similarities.argmax() >= len(rows) - 2 and similarities.max() > similarities[0] + 0.2


def test_a_model_in_a_folder_is_named_by_its_content_and_pooled_as_it_says(model, tmp_path):
    cached = cached_files(DEFAULT_MODEL, DEFAULT_REVISION)
    (tmp_path / "model.onnx").symlink_to(cached.graph)
    (tmp_path / "tokenizer.json").symlink_to(cached.folder / "tokenizer.json")
    local = choose_embedder(str(tmp_path))
    assert local.name.startswith(f"{tmp_path.name}@")
    np.testing.assert_allclose(local.embed_query("hello"), model.embed_query("hello"), atol=1e-6)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    assert choose_embedder(str(tmp_path)).embed_query("hello") @ local.embed_query("hello") < 0.9


def test_a_missing_or_damaged_model_is_a_clear_fault(tmp_path):
    with pytest.raises(EmbedderError, match="no model in"):
        choose_embedder(str(tmp_path)).embed(["hello"])
    (tmp_path / "model.onnx").write_text("not a graph")
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(EmbedderError, match="cannot load the model"):
        choose_embedder(str(tmp_path)).embed(["hello"])


def run_against_hub(call, source=DEFAULT_MODEL, **environment):
    code = f"from continuity.analysis.models.embedding import choose_embedder; choose_embedder({source!r}).{call}"
    with embeddings_server() as hub:
        environment = os.environ | {"HF_ENDPOINT": hub.url} | environment
        return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True), hub


def test_a_cached_model_loads_without_asking_the_hub(model):
    process, hub = run_against_hub("embed(['hello'])")
    assert (process.returncode, hub.requests) == (0, [])


def test_a_query_never_downloads(tmp_path):
    process, hub = run_against_hub("embed_query('hello')", HF_HUB_CACHE=str(tmp_path))
    assert "not downloaded yet" in process.stderr and hub.requests == []


@pytest.mark.parametrize(
    ("source", "revision"),
    [(DEFAULT_MODEL, DEFAULT_REVISION), (f"owner/model@{'a1' * 20}", "a1" * 20), ("owner/model", "main")],
)
def test_a_download_asks_for_the_pinned_commit(tmp_path, source, revision):
    _, hub = run_against_hub("embed(['hello'])", source, HF_HUB_CACHE=str(tmp_path))
    assert {sent["path"] for sent in hub.requests} == {f"/v1/{source.split('@')[0]}/resolve/{revision}/tokenizer.json"}


def test_the_default_model_stays_at_its_commit_when_another_program_moves_the_cache_on(model, tmp_path):
    root = tmp_path / f"models--{DEFAULT_MODEL.replace('/', '--')}"
    newer = root / "snapshots" / ("b" * 40)
    newer.mkdir(parents=True)
    for name in ("model.onnx", "tokenizer.json"):
        (newer / name).write_text("another model")
    (root / "refs").mkdir()
    (root / "refs" / "main").write_text(newer.name)
    (root / "snapshots" / DEFAULT_REVISION).symlink_to(cached_files(DEFAULT_MODEL, DEFAULT_REVISION).folder)
    process, hub = run_against_hub("embed(['hello'])", HF_HUB_CACHE=str(tmp_path))
    assert (process.returncode, hub.requests) == (0, [])


def test_a_name_changes_only_with_what_changes_the_stored_vectors():
    same = [
        choose_embedder(),
        choose_embedder(f"{DEFAULT_MODEL}@{DEFAULT_REVISION}"),
        choose_embedder(query_prefix="q"),
    ]
    assert {each.name for each in same} == {"Xenova/all-MiniLM-L6-v2"}, "as earlier releases recorded it"
    others = [choose_embedder(f"{DEFAULT_MODEL}@{'b' * 40}"), *(choose_embedder(passage_prefix=each) for each in "ab")]
    assert len({each.name for each in same + others}) == 4


def test_a_branch_is_no_pin():
    with pytest.raises(EmbedderError, match="owner/model@commit with all 40 digits"):
        choose_embedder("owner/model@main").embed(["hello"])


def test_a_local_model_gets_the_prefixes(model):
    prefixed = choose_embedder(query_prefix="query: ", passage_prefix="passage: ")
    got = [prefixed.embed_query("leases"), *prefixed.embed(["leases"])]
    np.testing.assert_allclose(got, model.embed(["query: leases", "passage: leases"]), atol=1e-5)


def test_a_failed_download_names_the_remedy(tmp_path):
    process, hub = run_against_hub("embed(['hello'])", HF_HUB_CACHE=str(tmp_path))
    assert hub.requests and "set `embedder` to a folder" in process.stderr.splitlines()[-1]


def test_an_endpoint_gives_unit_vectors_of_its_own_width_in_order():
    texts = [f"text number {number}" for number in range(70)]
    with embeddings_server() as server:
        vectors = choose_embedder("embeddinggemma", server.url + "/", "made-up-key").embed(texts)
    expected = np.array([word_vector(text) for text in texts])
    np.testing.assert_allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True), atol=1e-6)
    assert {(sent["path"], sent["model"], sent["authorization"]) for sent in server.requests} == {
        ("/v1/embeddings", "embeddinggemma", "Bearer made-up-key")
    }


@pytest.mark.parametrize(
    ("status", "answer", "fault"),
    [
        (404, {"error": "no such model"}, "answered 404.*no such model"),
        (200, {"vectors": []}, "OpenAI embeddings format"),
        (200, {"data": []}, "0 vectors for 1 texts"),
        (200, {"data": [{"embedding": [1, 2]}] * 3}, "3 vectors for 2 texts"),
        (200, {"data": [{"embedding": [1, float("nan")]}]}, "NaN"),
    ],
)
def test_a_bad_answer_from_an_endpoint_is_refused(status, answer, fault):
    with embeddings_server(lambda _: (status, answer)) as server, pytest.raises(EmbedderError, match=fault):
        choose_embedder("model", server.url).embed(["one", "two"])


def test_an_endpoint_may_compress_its_answer_unasked():
    with embeddings_server() as server:
        plain, packed = (choose_embedder("model", server.url + path).embed(["one two"]) for path in ("", "/packed"))
    np.testing.assert_array_equal(plain, packed)
