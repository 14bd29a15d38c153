"""Two owners use the same names and ids through every public method. Each gets what a store of their own gives."""

import inspect
import json
import re
import tempfile
from contextlib import ExitStack
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from freezegun import freeze_time
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from continuity import Continuity, ContinuityError
from continuity.result_json import result_json

METHODS = {name: each for name, each in inspect.getmembers(Continuity, callable) if name[0] != "_"}
# Only the store's own handle runs the file projectors, and these two tell where a store lies.
LEFT_OUT_OF_RESULTS = {"replay": "projectors", "doctor": "checks", "export": "path", "backup": "path"}
WRITERS = ("ann", "anna", None)  # None is the store's own handle

one_of = lambda *values: st.sampled_from(values)  # noqa: E731
FAMILIES, SESSIONS, PROJECTS = one_of("chat", "mail"), one_of("s1", "s2"), one_of("shop", "acme.dev/team/app", "app")
# WHO becomes the caller's name, so that any word of another's shows.
ERROR = "KeyError: 'pear_count'"
TEXTS = one_of("WHO likes tea.", "Always call WHO before noon.", "We chose pears for WHO in src/a.py.", "tea", ERROR)
MARKS = st.builds("{}{}".format, one_of("t", "t", "t", "h", "r", "s", "e"), st.integers(1, 14))
MOMENTS = st.integers(0, 14) | one_of("1h", "2026-03-02T09:30Z")
TOOLS = [{"id": "c1", "name": "Edit", "input": {"file_path": "src/a.py", "new_string": "WHO"}}]
COMMANDS = [
    {"name": "Bash", "input": {"command": "pytest tests/WHO.py"}, "output": f"{ERROR}\n1 failed in 1s", "error": True},
    {"name": "Bash", "input": {"command": "git commit -am 'For WHO'"}, "output": "[main 1a2b3c4] For WHO"},
]
VIEWS = [f"select * from {view}" for view in ("turns", "tool_calls", "segments", "handoffs", "events")]

# By a parameter's name, or by a method's and a parameter's.
ARGUMENTS = {
    **dict.fromkeys(("family", "session_key"), FAMILIES),
    **dict.fromkeys(("project", "old", "new"), PROJECTS),
    **dict.fromkeys(("session_id", "record_for"), SESSIONS),
    **dict.fromkeys(("content", "text", "summary", "message", "query", "description", "output", "name"), TEXTS),
    **dict.fromkeys(("mark", "by", "rule", "handoff"), MARKS),
    **dict.fromkeys(("since", "until"), one_of("1h", "2026-03-02T09:30Z")),
    **dict.fromkeys(("turn_id", "request_id", "handoff_id", "turn"), one_of("1", "2")),
    **dict.fromkeys(("as_of", "a", "b"), MOMENTS),
    **dict.fromkeys(("full", "everywhere", "check", "repair", "dry_run", "everything", "automated"), st.booleans()),
    "role": one_of("user", "assistant"),
    "item": st.fixed_dictionaries({"said": TEXTS}),
    "tools": one_of(TOOLS, COMMANDS),
    "call_id": st.just("c1"),
    "embedding": one_of([0.6, 0.8], [0.0, 0.6, 0.8]),
    "limit": st.integers(1, 3),
    "budget": one_of(400, 2000),
    "markdown": one_of("# HANDOFF S1\n## WORK\nTea for WHO.", "## DECISIONS\n- Pears for WHO."),
    "paths": st.just("FOLDER/turns.jsonl"),
    "path": st.just("src/a.py"),
    "destination": st.just("FOLDER/out-NUMBER"),
    "types": st.just(["turn_recorded"]),
    "turns": st.just([{"session_id": "s2", "role": "user", "content": "WHO wants pears.", "turn_id": "1"}]),
    "sql.query": one_of(*VIEWS),
    "overlay.name": st.just("security"),
    "describe_overlay.name": st.just("security"),
    "for_owner.id": st.just("WHO"),
    "restore.after": st.just("compaction"),
    "after": st.integers(0, 6),
}
ALWAYS_GIVEN = {"paths"}  # without it, an import looks for the hosts' files


def calls_of(name):
    required, optional = {}, {}
    for each in list(inspect.signature(METHODS[name]).parameters.values())[1:]:
        values = ARGUMENTS.get(f"{name}.{each.name}", ARGUMENTS.get(each.name))
        if each.default is each.empty or each.name in ALWAYS_GIVEN:
            assert values is not None, f"{name} is not covered: add its parameter {each.name} to ARGUMENTS"
            required[each.name] = values
        elif values is not None:
            optional[each.name] = values
    return st.tuples(st.just(name), st.fixed_dictionaries(required, optional=optional))


def turn(session_id, role, content, **fields):
    return "record_turn", {"session_id": session_id, "role": role, "content": content, **fields}


OPENING = [
    turn("s1", "user", "WHO likes tea. Never edit src/a.py without WHO.", session_key="chat", project="shop"),
    turn("s1", "assistant", "Pears, because WHO asked.", tools=TOOLS, turn_id="1"),
    turn("s1", "assistant", "A test fails for WHO.", tools=COMMANDS),
    ("save_handoff", {"markdown": "# HANDOFF S1\n## WORK\nTea and pears for WHO.", "family": "chat"}),
    ("remember", {"text": "Greet WHO.", "everywhere": True}),
    turn("s2", "user", "Tea, WHO?", session_key="mail", project="app"),
]
# Random arguments often match nothing, and two empty answers are equal. After the opening, these name the caller.
TELLING = [
    ("rules", {"project": "shop"}),
    ("sessions", {}),
    ("why", {"path": "src/a.py"}),
    ("recall", {"query": ERROR}),
    ("recall", {"query": "src/a.py"}),
    ("restore", {}),
    ("restore", {"project": "shop"}),
    ("restore", {"full": True}),
    ("restore", {"message": "pears"}),
    ("restore", {"family": "chat", "after": "compaction"}),
    *(("sql", {"query": f"select * from {view}"}) for view in ("turns", "tool_calls", "handoffs")),
]


class World:
    def __init__(self, folder, stack, log_url=None):
        self.folder, self.numbers = folder, count()
        self.whole = stack.enter_context(Continuity(folder / "whole", log_url=log_url))
        self.alone = {who: stack.enter_context(Continuity(folder / who)) for who in WRITERS if who}

    def play(self, who, name, arguments):
        if who is None:
            # It may read and erase what is an owner's, so it only adds history of its own.
            if name in ("record_turn", "save_handoff", "remember", "set_entity", "split", "describe_overlay"):
                self.answer(self.whole, "keeper", name, arguments)
            return None
        got = self.answer(self.whole.for_owner(who), who, name, arguments)
        if name == "forget" and arguments.get("everything"):
            if set(arguments) - {"everything", "dry_run"}:
                return got
            arguments = {"since": 0, "dry_run": arguments.get("dry_run", False)}
        wanted = None if name in ("close", "for_owner") else self.answer(self.alone[who], who, name, arguments)
        assert got == wanted, (who, name, arguments)
        return got

    def answer(self, handle, who, name, arguments):
        line = {"session_id": "s1", "role": "user", "content": f"From {who}'s file.", "turn_id": "filed"}
        if not (path := self.folder / f"files-{who}" / "turns.jsonl").exists():
            path.parent.mkdir()
            path.write_text(json.dumps(line) + "\n")
        spelt = json.dumps(arguments).replace("WHO", who).replace("NUMBER", str(next(self.numbers)))
        try:
            result = getattr(handle, name)(**json.loads(spelt.replace("FOLDER", path.parent.as_posix())))
        except ContinuityError as error:
            return ["refused", type(error).__name__, without_random_ids(str(error))]
        if result is None or isinstance(result, Continuity):
            return None
        plain = json.loads(result_json(result))
        if name in LEFT_OUT_OF_RESULTS:
            del plain[LEFT_OUT_OF_RESULTS[name]]
        return without_random_ids(plain)


def without_random_ids(value):
    if isinstance(value, dict):
        return {without_random_ids(key): without_random_ids(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_random_ids(each) for each in value]
    return re.sub(r"(?<![.\d])[0-9a-f]{12,}", "ID", value) if isinstance(value, str) else value


def play_all(steps, log_url=None):
    with tempfile.TemporaryDirectory() as folder, freeze_time("2026-03-02T09:00Z") as clock, ExitStack() as stack:
        world = World(Path(folder), stack, log_url)
        for call in OPENING:
            for who in WRITERS:
                world.play(who, *call)
        for call in TELLING:
            for who in WRITERS[:2]:
                assert set(re.findall(r"\b(?:anna?|keeper)\b", json.dumps(world.play(who, *call)))) == {who}, call
        for writers, (name, arguments), minutes in steps:
            clock.tick(timedelta(minutes=minutes))
            for who in writers:
                world.play(who, name, arguments)
        for who in WRITERS[:2]:
            for call in [*TELLING, ("events", {})]:
                world.play(who, *call)
            assert world.play(who, "verify", {})["ok"]
        assert world.whole.verify().problems == []


def steps_of(calls):
    return st.tuples(st.lists(st.sampled_from(WRITERS), min_size=1, unique=True), calls, one_of(0, 1, 300))


EVERY_METHOD = st.deferred(lambda: st.tuples(*(steps_of(calls_of(name)) for name in METHODS)))
# A failure names its call, and shrinking it would take many minutes.
slow = settings(phases=[Phase.generate], deadline=None, suppress_health_check=list(HealthCheck), database=None)


@pytest.mark.parametrize("name", METHODS)
def test_the_method_is_covered(name):
    calls_of(name)


@settings(slow, max_examples=8)
@given(steps=EVERY_METHOD.flatmap(st.permutations))
def test_each_owner_gets_what_a_store_of_their_own_gives(steps):
    play_all(steps)


@settings(slow, max_examples=2)
@given(steps=EVERY_METHOD.flatmap(st.permutations))
def test_the_same_holds_on_postgres(cluster, steps):
    play_all(steps, cluster.new_database())
