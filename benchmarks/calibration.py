"""Shows what the scores make of real transcripts, and what the quantised model would change.

python -m benchmarks.calibration PATH...
"""

import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from continuity import Continuity
from continuity.analysis.models.embedding import DEFAULT_MODEL, choose_embedder
from continuity.analysis.scoring.overlays import OVERLAYS
from continuity.analysis.telemetry import disable_hub_telemetry
from continuity.analysis.text.cleaning import one_line

COMPARED_TEXTS = 400


def report_scores(memory, turns):
    print(f"{len(turns):,} turns")
    print(f"paradigm shifts: {np.mean([turn.is_paradigm_shift for turn in turns]):.1%}")
    print(f"novelty of 0.7 or more: {np.mean([turn.novelty >= 0.7 for turn in turns]):.1%}")
    print("turns by importance:", dict(sorted(Counter(turn.importance_score for turn in turns).items())))
    for overlay in OVERLAYS:
        members = memory.overlay(overlay.name, limit=None).turns
        print(f"\n{overlay.name}: {len(members)} turns, {sum(turn.score >= 6 for turn in members)} scoring 6 or more")
        for turn in members[:10]:
            print(f"  {turn.score:2} {one_line(turn.content)[:110]}")


def report_quantisation(texts, folder):
    disable_hub_telemetry()
    from huggingface_hub import hf_hub_download

    shutil.copy(hf_hub_download(DEFAULT_MODEL, "onnx/model_quantized.onnx", token=False), folder / "model.onnx")
    shutil.copy(hf_hub_download(DEFAULT_MODEL, "tokenizer.json", token=False), folder)
    neighbours = {}
    print(f"\n{len(texts)} texts")
    for label, model in (("full", DEFAULT_MODEL), ("quantised", str(folder))):
        embedder = choose_embedder(model)
        alone = np.array([embedder.embed_query(text) for text in texts])
        started = time.process_time()
        batched = embedder.embed(texts)
        rate = len(texts) / (time.process_time() - started)
        neighbours[label] = np.argsort(-batched @ batched.T)[:, 1:11]
        agreement = (alone * batched).sum(axis=1).min()
        print(f"{label}: {rate:.0f} texts a CPU second; lowest cosine, alone against batched, {agreement:.4f}")
    shared = np.mean([len(set(full) & set(other)) / 10 for full, other in zip(*neighbours.values(), strict=True)])
    print(f"ten nearest neighbours in common: {shared:.0%}")


def main(paths):
    with tempfile.TemporaryDirectory() as scratch, Continuity(Path(scratch, "home"), embedder=DEFAULT_MODEL) as memory:
        memory.import_paths(paths, "calibration")
        turns = [turn for segment in memory.segments() for turn in memory.resume(segment.segment_key).analyses]
        report_scores(memory, turns)
        texts = list(dict.fromkeys(turn.content[:480] for turn in turns if turn.content))
        report_quantisation(texts[:COMPARED_TEXTS], Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
