"""A sentence model on ONNX Runtime, named by its Hugging Face repository or by a folder."""

import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from continuity.analysis.models.default import DEFAULT_MODEL, DEFAULT_REVISION
from continuity.analysis.models.download import POOLING, TOKENIZER, ModelFiles, cached_files, download, files_in
from continuity.analysis.models.embedder import EmbedderError, GoOn, UnusableVectorsError
from continuity.analysis.models.vectors import Vectors, unit
from continuity.analysis.telemetry import load_onnxruntime
from continuity.analysis.text.cleaning import clean, one_line
from continuity.analysis.text.documents import MAX_SETTINGS, parse_json, read_file
from continuity.analysis.text.patterns import lazy_pattern

_REPOSITORY = lazy_pattern(r"\w[\w.-]*/\w[\w.-]*(@[0-9a-f]{40})?")  # a branch or a tag can move, and pins nothing
_MAX_TOKENS = 512
# Small batches stay in the processor's cache, and run faster than large ones.
_BATCH_TOKENS = 512
_MOST_CORES = 8
_FINGERPRINT_BYTES = 1 << 20


class OnnxEmbedder:
    def __init__(self, source: str) -> None:
        self._source = source
        self._repository, _, commit = source.partition("@")
        self._commit = commit or (DEFAULT_REVISION if source == DEFAULT_MODEL else None)
        self._folder = Path(source).expanduser()
        self._on_hub = bool(_REPOSITORY.fullmatch(source)) and not files_in(self._folder)
        self._model: _Model | None = None
        self._loading = threading.Lock()

    @cached_property
    def name(self) -> str:
        """A folder's model is named by its content too: folders move, and many are called `model`."""
        if self._on_hub:
            return DEFAULT_MODEL if self._source == f"{DEFAULT_MODEL}@{DEFAULT_REVISION}" else self._source
        return f"{self._folder.resolve().name}@{_fingerprint(self._local_files().graph)}"

    def embed_each(self, texts: Sequence[str], go_on: GoOn) -> Iterator[Vectors]:
        if self._model is None and self._on_hub and not cached_files(self._repository, self._commit):
            download(self._repository, self._commit)
        yield from self._loaded().embed(texts)

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self._loaded().embed([text])[0]
        return vector

    def _loaded(self) -> "_Model":
        with self._loading:
            if self._model is None:
                self._model = _Model(self._local_files())
            return self._model

    def _local_files(self) -> ModelFiles:
        if files := cached_files(self._repository, self._commit) if self._on_hub else files_in(self._folder):
            return files
        if self._on_hub:
            raise EmbedderError(f"the model {self._source} is not downloaded yet; run `continuity analyze`")
        raise EmbedderError(
            f"no model in {self._folder}; set `embedder` to a folder with {TOKENIZER} and model.onnx, "
            "to a Hugging Face name (owner/model, or owner/model@commit with all 40 digits), or to `none`"
        )


class _Model:
    def __init__(self, files: ModelFiles) -> None:
        from tokenizers import Tokenizer, Truncation

        onnxruntime = load_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1  # a batch on each core is quicker than each batch on all cores
        self._folder = files.folder
        self._truncation = Truncation(_MAX_TOKENS)
        try:
            self._tokenizer = Tokenizer.from_file(files.folder / TOKENIZER).compile()
            self._session = onnxruntime.InferenceSession(files.graph, options, providers=["CPUExecutionProvider"])
            self._pools_first_token = _pools_first_token(files.folder / POOLING)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise self._fault("load", error) from error
        self._inputs = [node.name for node in self._session.get_inputs()]
        outputs = [node.name for node in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def embed(self, texts: Sequence[str]) -> Vectors:
        encodings = self._tokenizer.encode_batch(list(map(clean, texts)), padding=None, truncation=self._truncation)
        order = sorted(range(len(texts)), key=lambda index: len(encodings[index]))
        try:
            pooled = np.concatenate(self._run_each(list(_batches([encodings[i].ids for i in order]))))
        except Exception as error:
            raise self._fault("run", error) from error
        if not np.isfinite(pooled).all():
            raise UnusableVectorsError(f"the model in {self._folder} returned NaN; set `embedder` to another model")
        return unit(pooled[np.argsort(order)])

    def _run_each(self, batches: list[list[list[int]]]) -> list[Vectors]:
        if len(batches) == 1:
            return [self._run(batches[0])]
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_CORES)) as cores:
            return list(cores.map(self._run, batches))

    def _run(self, batch: list[list[int]]) -> Vectors:
        lengths = np.array([len(ids) for ids in batch])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, dtype=np.int64)
        ids[mask] = np.concatenate(batch)
        feed = {"input_ids": ids, "attention_mask": mask.astype(np.int64), "token_type_ids": np.zeros_like(ids)}
        output: Vectors = self._session.run([self._output], {name: feed[name] for name in self._inputs})[0]
        if output.ndim == 2:
            return output
        return output[:, 0] if self._pools_first_token else (mask[:, None].astype(np.float32) @ output)[:, 0]

    def _fault(self, verb: str, reason: object) -> EmbedderError:
        return EmbedderError(
            f"cannot {verb} the model in {self._folder} ({one_line(str(reason))[:200]}); "
            "fetch it again, or set `embedder` to another sentence model"
        )


def _batches(shortest_first: list[list[int]]) -> Iterator[list[list[int]]]:
    """Group texts of like length, so that little of a batch is padding."""
    batch: list[list[int]] = []
    for ids in shortest_first:
        if batch and (len(batch) + 1) * len(ids) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(ids)
    yield batch


def _pools_first_token(config: Path) -> bool:
    return config.is_file() and bool(parse_json(read_file(config, MAX_SETTINGS).decode()).get("pooling_mode_cls_token"))


def _fingerprint(graph: Path) -> str:
    size = graph.stat().st_size
    with graph.open("rb") as file:
        file.seek(max(size - _FINGERPRINT_BYTES, 0) // 2)
        return hashlib.sha256(b"%d %s" % (size, file.read(_FINGERPRINT_BYTES))).hexdigest()[:8]
