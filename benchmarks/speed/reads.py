"""Recall, reads of the past, the warm restore, and whole processes."""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from uuid import uuid4

from benchmarks.quality import PlainSearch
from benchmarks.speed.stores import Stores
from benchmarks.speed.timing import BARE_PYTHON, COMMAND, Row, compared, medians, run, spelt, timed
from continuity import Continuity

_SAVES = 50


def recall(stores: Stores) -> Iterator[Row]:
    plain = PlainSearch([turn["content"] for turn in stores.turns(stores.large)])
    questions = stores.questions
    with Continuity(stores.of_turns(stores.large), embedder="none") as words, Continuity(stores.with_vectors()) as both:
        asks = [partial(memory.recall, project=stores.project) for memory in (words, both)]
        first_calls = [timed(partial(ask, questions[0])) for ask in asks]
        *ours, theirs = medians(
            *(_each(ask, questions) for ask in [*asks, partial(plain.best, limit=10)]), each=len(questions)
        )
    for name, seconds, first_call in zip(("words only", "with vectors"), ours, first_calls, strict=True):
        yield compared(f"`recall` at {stores.large:,} turns, {name}", seconds, theirs, "plain FTS5")
        yield Row(f"The first such call of a process, {name}", spelt(first_call))


def as_of(stores: Stores) -> Iterator[Row]:
    """For each read, the slower of a position and a time, both near the end so that the answer is as large."""
    questions, project = stores.questions[:10], stores.project
    with Continuity(stores.with_vectors()) as memory:
        turn = memory.log(type="turn_recorded", after=stores.large // 2, limit=1)[0]
        latest = memory.status().projects[0].last_activity
        reads: dict[str, Callable[..., object]] = {
            "recall": lambda **at: [memory.recall(each, project, **at) for each in questions],
            "restore, a message": lambda **at: [memory.restore(each, project, **at) for each in questions],
            "restore, none": partial(memory.restore, project=project),
            "context": lambda **at: [memory.context(each, project, **at) for each in questions],
            "resume": partial(memory.resume, turn.session_id),
            "overlay": partial(memory.overlay, "mission", project),
            "segments": memory.segments,
            "log": partial(memory.log, limit=50),
            "show": partial(memory.show, turn.mark),
            "status": memory.status,
        }
        for name, read in reads.items():
            read()
            moments = (None, memory.status().position - 100, latest)
            present, *past = medians(*(partial(read, as_of=moment) for moment in moments))
            yield compared(f"`as_of`: {name}", max(past), present, "the present")


def handoffs(stores: Stores) -> Iterator[Row]:
    sizes = (5_000 // stores.shrink, 500 // stores.shrink)
    homes = [stores.copy_of(stores.of_handoffs(size)) for size in sizes]
    with Continuity(homes[0], embedder="none") as large, Continuity(homes[1], embedder="none") as small:
        restores = [_each(partial(each.restore, project=stores.project), stores.questions) for each in (large, small)]
        times = medians(*restores, each=len(stores.questions))
        yield compared(f"Warm restore at {sizes[0]:,} handoffs", *times, f"at {sizes[1]}")

        texts = stores.handoffs(first_number=sizes[0] + 1)
        saves = [
            lambda memory=memory: [memory.save_handoff(text, stores.project) for text in islice(texts, _SAVES)]
            for memory in (large, small)
        ]
        yield compared(f"`save_handoff` at {sizes[0]:,}", *medians(*saves, each=_SAVES), f"at {sizes[1]}")
    commands = [
        lambda home=home: run(COMMAND, "--home", home, "save", "--project", stores.project, stdin=next(texts))
        for home in homes
    ]
    yield compared(f"`continuity save` at {sizes[0]:,}, files written", *medians(*commands), f"at {sizes[1]}")


def processes(stores: Stores) -> Iterator[Row]:
    home = stores.copy_of(stores.of_turns(stores.large))
    (home / "config.toml").write_text('embedder = "none"\n')
    transcript = stores.empty_folder() / "session.jsonl"
    transcript.touch()
    with Continuity(home) as memory:
        memory.record_turn("earlier", "user", "Never edit schema.sql by hand.", project=stores.project)

    def hook(event: str, file: str = "") -> str:
        fields = {"session_id": str(uuid4()), "transcript_path": str(transcript), "cwd": stores.project}
        fields |= {"tool_name": "Edit", "tool_input": {"file_path": f"{stores.project}/{file}"}} if file else {}
        stdin = json.dumps(fields | {"hook_event_name": event, "source": "startup"})
        return run(COMMAND, "--home", home, "hook", "claude-code", stdin=stdin)

    if "LATEST" not in hook("SessionStart"):
        raise SystemExit("the session-start hook gave no briefing, so its time would mean nothing")
    if "by hand" not in hook("PreToolUse", "schema.sql"):
        raise SystemExit("the hook before an edit said nothing, so its time would mean nothing")
    for name, work in (
        ("`continuity --help`", partial(run, COMMAND, "--help")),
        (f"Session-start hook at {stores.large:,} turns", partial(hook, "SessionStart")),
        ("Capture hook", partial(hook, "Stop")),
        (f"Hook before an edit at {stores.large:,} turns, speaking", partial(hook, "PreToolUse", "schema.sql")),
        ("The same, silent", partial(hook, "PreToolUse", "main.py")),
    ):
        # A hook wakes a worker, which is given time to finish before the next process is timed.
        rest = partial(time.sleep, 1.5)
        _, bare, ours = medians(rest, partial(run, *BARE_PYTHON), work)
        yield compared(name, ours, bare, "bare Python")


def _each(ask: Callable[[str], object], questions: list[str]) -> Callable[[], object]:
    return lambda: [ask(question) for question in questions]
