"""Measures the overlay scores and importance against labelled messages.

python -m benchmarks.overlay_scores LABELS.jsonl [--half first|second] [--words-only]

A line has `text`, `role`, `overlays` (a list of names) and `importance` (1 to 3). The scores were tuned on the first
half of the lines, so the second is the one to report.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from continuity import Continuity
from continuity.analysis.models.embedding import DEFAULT_MODEL
from continuity.analysis.scoring.overlays import OVERLAYS, find_overlay


def area_under_curve(scores, wanted):
    """How often a wanted message outscores another. A tie counts as half."""
    scores, wanted = np.array(scores), np.array(wanted)
    return float(np.sign(scores[wanted, None] - scores[~wanted]).mean() + 1) / 2


def analyse(memory, messages, words_only):
    # A turn that brings its own vector is scored without the model.
    own = {"embedding": [1.0]} if words_only else {}
    memory.record_turns(
        {"session_id": "labelled", "turn_id": str(index), "role": each["role"], "content": each["text"], **own}
        for index, each in enumerate(messages)
    )
    if warning := memory.analyze().warning:
        raise SystemExit(warning)
    return memory.resume("labelled").analyses


def report(memory, messages, turns):
    labels = [{find_overlay(name) for name in each["overlays"]} for each in messages]
    print(f"{'overlay':14}labelled  top ten  members  precision  recall   AUC")
    for overlay in OVERLAYS:
        wanted = [overlay in each for each in labels]
        right = [wanted[int(turn.turn_id)] for turn in memory.overlay(overlay.name, limit=None).turns]
        area = area_under_curve([turn.overlay_scores[overlay.key] for turn in turns], wanted)
        print(
            f"{overlay.name:14}{sum(wanted):8}{sum(right[:10]):9}{len(right):9}"
            f"{sum(right) / max(len(right), 1):11.2f}{sum(right) / sum(wanted):8.2f}{area:6.2f}"
        )
    unscored = np.mean([not any(turn.overlay_scores.values()) for turn in turns])
    print(f"\nzero on every overlay: {unscored:.0%}; labelled with none: {np.mean([not each for each in labels]):.0%}")
    vital = [each["importance"] == 3 for each in messages]
    print(f"importance, AUC for label 3: {area_under_curve([turn.importance_score for turn in turns], vital):.2f}")
    print(f"length alone, the same: {area_under_curve([len(each['text']) for each in messages], vital):.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--half", choices=("first", "second"), default="second")
    parser.add_argument("--words-only", action="store_true", help="score as for supplied vectors, with no model")
    options = parser.parse_args()
    messages = [json.loads(line) for line in options.labels.read_bytes().splitlines() if line.strip()]
    middle = len(messages) // 2
    messages = messages[:middle] if options.half == "first" else messages[middle:]
    with tempfile.TemporaryDirectory() as home, Continuity(home, embedder=DEFAULT_MODEL) as memory:
        report(memory, messages, analyse(memory, messages, options.words_only))


if __name__ == "__main__":
    main()
