"""The processes that the crash soak kills. Each works until then, and notes what the store has acknowledged."""

import itertools
import os
import random
from collections.abc import Callable
from multiprocessing.synchronize import Semaphore
from pathlib import Path

from continuity import Continuity

BATCH = 3
LAST_LINE = "That is all."

Note = Callable[[str], None]


def batch(name: str) -> list[dict[str, object]]:
    """The same turns whenever the name is the same, as a caller's retry would send them."""
    rng = random.Random(name)
    return [
        {
            "session_id": f"session-{rng.randrange(3)}",
            "turn_id": f"{name}.{index}",
            "role": rng.choice(["user", "assistant"]),
            "content": " ".join(f"word{rng.randrange(500)}" for _ in range(rng.choice([5, 50, 900]))),
            "embedding": [rng.random() for _ in range(8)],  # so that analysis needs no model
        }
        for index in range(BATCH)
    ]


def secret_word(name: str) -> str:
    return f"zq{name.replace('-', 'x')}qz"


def write(memory: Continuity, name: str, note: Note) -> None:
    note(f"sent {name}")
    memory.record_turns(batch(name))
    note(f"recorded {name}")
    if random.Random(name).random() < 0.2:
        memory.save_handoff(f"## WORK\n{'Much was done. ' * 200}\n{name}\n{LAST_LINE}", handoff_id=name)
        note(f"saved {name}")
        memory.flush()


def analyse(memory: Continuity, name: str, note: Note) -> None:
    note(f"sent {name}")
    memory.record_turns(batch(name))
    note(f"recorded {name}")
    memory.analyze()
    memory.flush()


def replay(memory: Continuity, name: str, note: Note) -> None:
    note(f"replaying {name}")
    memory.replay()


def forget(memory: Continuity, name: str, note: Note) -> None:
    word = secret_word(name)
    memory.save_handoff(f"## WORK\n{word}\n{LAST_LINE}", handoff_id=name)
    memory.record_turn("session-0", "user", f"about {word}", turn_id=name, embedding=[1.0] * 8)
    memory.flush()
    note(f"forgetting {name}")
    memory.forget(word)
    note(f"forgot {name}")


JOBS = {"writer": write, "analysis": analyse, "replay": replay, "forget": forget}


def work(job: str, home: Path, notes: Path, prefix: str, warm_up: int, ready: Semaphore) -> None:
    """Say `ready` after `warm_up` notes, so that kills reach every stage however slow the machine is."""
    # An unbuffered write is with the kernel by the time it returns, so it outlives the kill.
    descriptor = os.open(notes, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    noted = itertools.count()

    def note(line: str) -> None:
        os.write(descriptor, f"{line}\n".encode())
        if next(noted) == warm_up:
            ready.release()

    note(f"opening {prefix}")
    memory = Continuity(home, embedder="none", log_url=None)
    for step in itertools.count():
        JOBS[job](memory, f"{prefix}-{step}", note)
