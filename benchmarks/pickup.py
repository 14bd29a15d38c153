"""Could an agent go on from a restore? Measures that, and fits the weights by which a restore chooses its lines.

python -m benchmarks.pickup SHARED [--fit] [--keep DIR]     It needs the extra `benchmark`.

Each case is a transcript cut at some moment, with the facts that the next agent needs and some that are outdated.
The cross-validated figures restore each transcript's cases with weights that were fitted on all the others.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from continuity import Continuity
from continuity.analysis.text.tokens import clip
from continuity.api.door_access import DoorAccess
from continuity.projections.story import odds
from continuity.queries.restore.recent_work import recent_work
from continuity.queries.restore.working_state import working_state

WEIGHTS_FILE = Path(__file__).parents[1] / "projections" / "story" / "weights.json"
BUDGETS = {"compaction": 1500, "start": 1000}
LEAD_TOKENS = 300
KINDS = ("prompt", "reply", "entry", "file")
# Every kind of statement shares one weight for a signal, and may depart from it at a higher price.
PENALTIES = {"needed": (3.0, 6.0), "outdated": (6.0, 20.0)}


class Example(NamedTuple):
    transcript: str
    kind: str
    signals: dict
    needed: float  # the facts that it holds, each shared among the statements that hold it
    outdated: float


def shows(text, item):
    folded = " ".join(text.split()).casefold()
    return any(" ".join(needle.split()).casefold() in folded for needle in item["needles"])


def import_cut(case, shared, folder):
    source = shared / case["file"]
    cut = folder / "in" / source.name
    cut.parent.mkdir(parents=True)
    with source.open("rb") as file:
        cut.write_bytes(b"".join(file.readlines()[: case["lines"]]))
    memory = Continuity(folder / "home")
    memory.import_paths([cut], analyze=False)
    return memory


def examples_of(case, memory):
    weighed = DoorAccess(memory).ask(lambda scope: working_state(scope, recent_work(scope).leading).story.weighed)
    texts = [f"{each.proposal} {each.text}" for each, _ in weighed]
    needed, outdated = (shares(texts, case[items]) for items in ("facts", "stale"))
    for index, (statement, signals) in enumerate(weighed):
        yield Example(case["file"], statement.kind, signals, needed[index], outdated[index])


def shares(texts, items):
    total = np.zeros(len(texts))
    for item in items:
        holds = np.array([shows(text, item) for text in texts])
        total += holds / np.sqrt(max(holds.sum(), 1))
    return np.minimum(total, 1)


class Fitter:
    def __init__(self, examples):
        self.examples = examples
        self.names = sorted({name for each in examples for name in each.signals})
        shared = np.array([[each.signals.get(name, 0) for name in self.names] for each in examples], dtype=float)
        self.matrix = np.hstack([shared, *(shared * [[each.kind == kind] for each in examples] for kind in KINDS)])
        self.seen = {kind: {name for each in examples if each.kind == kind for name in each.signals} for kind in KINDS}

    def weights(self, without=None):
        rows = np.array([each.transcript != without for each in self.examples])
        return {target: self._by_kind(self._solve(target, rows)) for target in PENALTIES}

    def _solve(self, target, rows):
        shared, own = PENALTIES[target]
        penalties = np.repeat([shared, *[own] * len(KINDS)], len(self.names)).astype(float)
        penalties[np.tile(np.array(self.names) == "always", len(KINDS) + 1)] = 0.1
        # The library has one penalty and whole labels. So columns are scaled, and a partial label makes two rows.
        matrix = self.matrix[rows] / np.sqrt(penalties)
        labels = np.array([getattr(each, target) for each in self.examples])[rows]
        model = LogisticRegression(solver="newton-cholesky", fit_intercept=False).fit(
            np.vstack([matrix, matrix[labels > 0]]),
            np.repeat([0, 1], [len(labels), np.count_nonzero(labels)]),
            sample_weight=np.concatenate([1 - labels, labels[labels > 0]]),
        )
        return model.coef_[0] / np.sqrt(penalties)

    def _by_kind(self, weights):
        shared, *own = weights.reshape(-1, len(self.names))
        return {
            kind: {
                name: round(sum(pair), 2)
                for name, *pair in zip(self.names, shared, extra, strict=True)
                if name in self.seen[kind]
            }
            for kind, extra in zip(KINDS, own, strict=True)
        }


def restore_of(case, memory, weights):
    with patch.object(odds, "fitted_weights", lambda: weights):
        after = "compaction" if case["moment"] == "compaction" else None
        return memory.restore(after=after, budget=BUDGETS[case["moment"]]).text


def last_turns(case, memory):
    """The baseline: as much of the conversation's end as fits, word for word."""
    spoken = "role IN ('user', 'assistant') AND content != '' AND agent IS NULL"
    rows = memory.sql(f"SELECT role || ': ' || content FROM turns WHERE {spoken} ORDER BY position").rows
    return clip("\n".join(text for (text,) in rows)[::-1], BUDGETS[case["moment"]])[::-1]


def measure(cases, texts):
    marks = defaultdict(list)
    for case, text in zip(cases, texts, strict=True):
        for fact in case["facts"]:
            for row in ("facts", f"at {case['moment']}", fact["kind"]):
                marks[row].append(shows(text, fact))
            if fact["kind"] == "task":
                marks["task leads"].append(shows(clip(text, LEAD_TOKENS), fact))
        marks["stale"] += [shows(text, item) for item in case["stale"]]
    return {row: np.mean(each) for row, each in marks.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder with data/pickup.jsonl and the transcripts")
    parser.add_argument("--fit", action="store_true", help="write the weights that all the cases give")
    parser.add_argument("--keep", type=Path, help="write each cross-validated restore into this folder")
    given = parser.parse_args()
    cases = list(map(json.loads, (given.shared / "data" / "pickup.jsonl").read_text(encoding="utf-8").splitlines()))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stores = [stack.enter_context(import_cut(case, given.shared, Path(folder, case["id"]))) for case in cases]
        pairs = list(zip(cases, stores, strict=True))
        fitter = Fitter([example for pair in pairs for example in examples_of(*pair)])
        shipped = fitter.weights() if given.fit else odds.fitted_weights()
        if given.fit:
            WEIGHTS_FILE.write_text(json.dumps(shipped, indent=1) + "\n", encoding="utf-8")
        held_out = {file: fitter.weights(without=file) for file in sorted({case["file"] for case in cases})}
        texts = [restore_of(case, memory, held_out[case["file"]]) for case, memory in pairs]
        as_shipped = measure(cases, [restore_of(*pair, shipped) for pair in pairs])
        baseline = measure(cases, [last_turns(*pair) for pair in pairs])
    print(f"{len(cases)} cases from {len(held_out)} transcripts\n{'':15}shipped  cross-validated  last turns")
    for row, share in sorted(measure(cases, texts).items()):
        print(f"{row:15}{as_shipped[row]:<9.2f}{share:<17.2f}{baseline[row]:.2f}")
    if given.keep:
        given.keep.mkdir(parents=True, exist_ok=True)
        for case, text in zip(cases, texts, strict=True):
            (given.keep / f"{case['id']}.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
