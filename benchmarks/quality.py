"""How often recall and the warm restore find the right thing, beside plain FTS5.

    python -m benchmarks.quality DATA [--home DIR] [--signals]

DATA holds data/ with the questions, samples/ and long-samples/. See benchmarks/quality.md for the method.
"""

import argparse
import re
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

from tabulate import tabulate
from tqdm import tqdm

from benchmarks.quality_data import (
    HALVES,
    HELD_OUT,
    CodingQuestion,
    Conversation,
    Question,
    read_coding_questions,
    read_locomo,
    session_of,
)
from continuity import Continuity
from continuity.analysis.handoffs.parser import parse_handoff
from continuity.analysis.text.tokens import clip
from continuity.projections.tables.turns import turns_where
from continuity.queries.ranking.weights import SECTION_WEIGHTS, TURN_WEIGHTS

CODING_BUDGET = 1800
TOP_TEN, SESSION_FIRST = "LoCoMo, evidence turns in the top 10", "LoCoMo, best hit in an evidence session"
BEST, MATCHED = "Restore, best section from an evidence session", "Restore, an evidence session matched"
HIGH_RIGHT, HIGH_SHARE = "Restore, HIGH is right", "Restore, share that is HIGH"
CODING = {  # by project
    "transcript": "Coding transcripts, answer shown",
    "handoff": "Coding handoffs, answer shown",
    "long": "Long sessions, answer shown",
}
HOSTS = ("claude-code", "codex", "pi")
SIGNAL_GROUPS = {
    "meaning": [name for name in TURN_WEIGHTS | SECTION_WEIGHTS if "meaning" in name],
    "own words": ("words", "coverage", "breadth", "sentence", "phrase"),
    "related words": ("related words",),
    "neighbours": ("with previous", "with neighbours", "answers", "follows up", "only nearby"),
    "thread": ("thread", "best words in thread", "title"),
    "speaker": ("speaker",),
    "date": ("date",),
    "kind of turn": ("length", "asks", "tells when", "names", "after a long turn", "while working", "subagent"),
}


class Result(NamedTuple):
    measure: str
    half: str
    category: str
    value: float


class Data(NamedTuple):
    conversations: list[Conversation]
    coding: list[CodingQuestion]
    samples: Path
    long_samples: Path


class PlainSearch:
    """FTS5 with the Porter stemmer, all of a question's words joined by OR, and `bm25`."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = porter)")
        self._db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))

    def best(self, question: str, limit: int) -> list[int]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        sql = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT ?"
        return [row for (row,) in self._db.execute(sql, (words, limit))]


def fill(memory: Continuity, data: Data) -> None:
    for each in data.conversations:
        memory.record_turns(each.turns)
        for markdown, written in each.handoffs:
            memory.save_handoff(markdown, project=f"{each.name} handoffs", timestamp=written)
    memory.import_paths([data.samples / host for host in HOSTS], project="transcript")
    memory.import_paths([data.long_samples / host for host in HOSTS], project="long")
    memory.import_paths([data.samples / "handoffs"], project="handoff")
    memory.analyze()


def measure(memory: Continuity, data: Data) -> Iterator[Result]:
    for each in tqdm(data.conversations, leave=False, disable=None):
        for question in each.questions:
            hits = sorted(memory.recall(question.text, project=each.name).hits, key=lambda hit: hit.rank)
            yield from judge_turns(each, question, [hit.turn_id for hit in hits])
            restore = memory.restore(question.text, project=f"{each.name} handoffs", budget=3000)
            matched = sorted((section.rank, section.session) for section in restore.sections if section.rank)
            yield from judge_sections(each, question, [session for _, session in matched], restore.confidence)
    for asked in data.coding:
        if asked.kind != "handoff":
            text = memory.recall(asked.text, project=asked.kind, limit=None, budget=CODING_BUDGET).text
        else:
            text = memory.restore(asked.text, project=asked.kind, budget=CODING_BUDGET).text
        yield Result(CODING[asked.kind], asked.half, asked.style, asked.is_answered_by(text))


def measure_plain(memory: Continuity, data: Data) -> Iterator[Result]:
    for each in data.conversations:
        turns = PlainSearch([f"{turn['speaker']}: {turn['content']}" for turn in each.turns])
        sections = [
            (note.number, part.text) for note in _parsed(text for text, _ in each.handoffs) for part in note.sections
        ]
        handoffs = PlainSearch([text for _, text in sections])
        for question in each.questions:
            yield from judge_turns(
                each, question, [each.turns[row]["turn_id"] for row in turns.best(question.text, 10)]
            )
            yield from judge_sections(each, question, [sections[row][0] for row in handoffs.best(question.text, 5)])
    said = memory._store.ask(lambda scope: turns_where(scope.view, "content != ''"))
    notes = _parsed(path.read_text(encoding="utf-8") for path in sorted((data.samples / "handoffs").rglob("*.md")))
    texts = {
        **{kind: [turn.content for turn in said if turn.project == kind] for kind in ("transcript", "long")},
        "handoff": [part.text for note in notes for part in note.sections],
    }
    indexes = {kind: PlainSearch(texts[kind]) for kind in texts}
    for asked in data.coding:
        found = "\n".join(texts[asked.kind][row] for row in indexes[asked.kind].best(asked.text, 100))
        yield Result(CODING[asked.kind], asked.half, asked.style, asked.is_answered_by(clip(found, CODING_BUDGET)))


def judge_turns(conversation: Conversation, question: Question, found: list[str]) -> Iterator[Result]:
    where = (conversation.half, question.category)
    yield Result(TOP_TEN, *where, len(question.turns.intersection(found)) / len(question.turns))
    yield Result(SESSION_FIRST, *where, bool(found) and session_of(found[0]) in question.sessions)


def judge_sections(
    conversation: Conversation, question: Question, sessions: list[int], confidence: str | None = None
) -> Iterator[Result]:
    where = (conversation.half, question.category)
    right = bool(sessions) and sessions[0] in question.sessions
    yield Result(BEST, *where, right)
    yield Result(MATCHED, *where, not question.sessions.isdisjoint(sessions[:5]))
    if confidence:
        yield Result(HIGH_SHARE, *where, confidence == "HIGH")
    if confidence == "HIGH":
        yield Result(HIGH_RIGHT, *where, right)


def means(results: Iterable[Result], half: str | None = None) -> dict[str, float]:
    values = defaultdict(list)
    for result in results:
        if half in (None, result.half):
            values[result.measure].append(result.value)
    return {name: mean(found) for name, found in values.items()}


def show(title: str, columns: dict[str, dict[str, float]]) -> None:
    rows = dict.fromkeys(row for column in columns.values() for row in column)
    cells = [[row, *(column.get(row) for column in columns.values())] for row in rows]
    print(tabulate(cells, [title, *columns], "github", floatfmt=".3f"), end="\n\n", flush=True)


def show_categories(results: Sequence[Result]) -> None:
    for measures in ((TOP_TEN, SESSION_FIRST, BEST, MATCHED, HIGH_SHARE, HIGH_RIGHT), CODING.values()):
        part = [result for result in results if result.measure in measures]
        names = sorted({result.category for result in part})
        show("By category", {name: means(each for each in part if each.category == name) for name in names})


def show_signals(memory: Continuity, data: Data) -> None:
    """What each measure loses when a group of signals counts for nothing. LoCoMo's held-out half, for speed."""
    columns = defaultdict(dict)
    data = data._replace(conversations=[each for each in data.conversations if each.half == HELD_OUT])
    whole = means(measure(memory, data))
    for group, signals in SIGNAL_GROUPS.items():
        silenced = dict.fromkeys(signals, 0.0)
        with patch.dict(TURN_WEIGHTS, silenced), patch.dict(SECTION_WEIGHTS, silenced):
            without = means(measure(memory, data))
        for name in (TOP_TEN, SESSION_FIRST, BEST, *CODING.values()):
            columns[name][group] = without[name] - whole[name]
    show("Without", columns)


def _parsed(handoffs: Iterable[str]) -> list:
    return [parse_handoff(markdown) for markdown in handoffs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path, help="keep the store here, so that a second run need not embed again")
    parser.add_argument("--signals", action="store_true", help="also measure with each group of signals left out")
    arguments = parser.parse_args()
    data = Data(
        read_locomo(arguments.data / "data" / "locomo10.json"),
        read_coding_questions(arguments.data / "data" / "coding-questions.jsonl")
        + [
            each._replace(kind="long")
            for each in read_coding_questions(arguments.data / "data" / "long-questions.jsonl")
        ],
        arguments.data / "samples",
        arguments.data / "long-samples",
    )
    with tempfile.TemporaryDirectory() as scratch, Continuity(arguments.home or scratch, timezone="UTC") as memory:
        fill(memory, data)
        if embedder := memory._store.embedder:
            embedder.embed_query = cache(embedder.embed_query)  # each question is asked several times
        results = list(measure(memory, data))
        with Continuity(arguments.home or scratch, timezone="UTC", embedder="none") as by_words:
            others = {"words only": means(measure(by_words, data)), "FTS5": means(measure_plain(by_words, data))}
        show("Measure", {"all": means(results), **{half: means(results, half) for half in HALVES}, **others})
        show_categories(results)
        if arguments.signals:
            show_signals(memory, data)


if __name__ == "__main__":
    main()
