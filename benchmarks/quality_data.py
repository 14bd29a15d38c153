"""Reads the quality benchmark's data: the LoCoMo conversations, and questions about coding history."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

CATEGORIES = {1: "several turns", 2: "time", 3: "inference", 4: "one turn"}  # the fifth has no answer to find
HALVES = TUNING, HELD_OUT = ("tuning", "held out")  # every other conversation, or every other question


class Question(NamedTuple):
    text: str
    turns: frozenset[str]  # the ids of the evidence
    category: str

    @property
    def sessions(self) -> set[int]:
        return set(map(session_of, self.turns))


class Conversation(NamedTuple):
    name: str
    half: str
    turns: list[dict]  # the fields of `record_turn`
    handoffs: list[tuple[str, datetime]]
    questions: list[Question]


class CodingQuestion(NamedTuple):
    text: str
    answer: str
    kind: str  # "transcript", "handoff" or "long": the project that it is asked in
    style: str
    half: str

    def is_answered_by(self, text: str) -> bool:
        return " ".join(self.answer.split()) in " ".join(text.split())


def session_of(turn_id: str) -> int:
    return int(turn_id[1:].partition(":")[0])


def read_locomo(path: Path) -> list[Conversation]:
    samples = json.loads(path.read_text(encoding="utf-8"))
    return [_conversation(sample, HALVES[index % 2]) for index, sample in enumerate(samples)]


def read_coding_questions(path: Path) -> list[CodingQuestion]:
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [
        CodingQuestion(row["question"], row["answer"], row["kind"], row["style"], HALVES[index % 2])
        for index, row in enumerate(rows)
    ]


def _conversation(sample: dict, half: str) -> Conversation:
    talk = sample["conversation"]
    starts = {
        int(match[1]): datetime.strptime(talk[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for key in talk
        if (match := re.fullmatch(r"session_(\d+)", key))
    }
    turns = [turn for number, start in sorted(starts.items()) for turn in _turns(sample, number, start)]
    known = {turn["turn_id"] for turn in turns}
    questions = [
        Question(each["question"], evidence, CATEGORIES[each["category"]])
        for each in sample["qa"]
        if each["category"] in CATEGORIES and (evidence := _evidence(each["evidence"]) & known)
    ]
    handoffs = [(_handoff(sample, number), start) for number, start in sorted(starts.items())]
    return Conversation(sample["sample_id"], half, turns, handoffs, questions)


def _turns(sample: dict, number: int, start: datetime) -> list[dict]:
    name, talk = sample["sample_id"], sample["conversation"]
    return [
        {
            "project": name,
            "session_key": name,
            "session_id": f"{name}/session_{number}",
            "turn_id": turn["dia_id"],
            "role": "user" if turn["speaker"] == talk["speaker_a"] else "assistant",
            "speaker": turn["speaker"],
            "content": turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
            "timestamp": start + timedelta(seconds=20 * index),
        }
        for index, turn in enumerate(talk[f"session_{number}"])
    ]


def _handoff(sample: dict, number: int) -> str:
    def observed(speaker: str) -> str:
        facts = sample["observation"][f"session_{number}_observation"].get(sample["conversation"][speaker], ())
        return "\n".join(f"- {fact[0]}" for fact in facts)

    sections = {
        "CONTEXT": f"Session {number}.",
        "WORK": sample["session_summary"][f"session_{number}_summary"],
        "DECISIONS": observed("speaker_a"),
        "STATE": "Entity: chat",
        "THREADS": observed("speaker_b"),
    }
    return f"# HANDOFF S{number}\n" + "".join(f"\n## {name}\n{text}\n" for name, text in sections.items())


def _evidence(entries: list[str]) -> frozenset[str]:
    """A few entries hold several ids, or pad a number with a zero."""
    return frozenset(f"D{int(one)}:{int(other)}" for one, other in re.findall(r"D:?(\d+):(\d+)", " ".join(entries)))
