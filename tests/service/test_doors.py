"""The same request gets the same answer through Python, the command line, HTTP and MCP."""

import asyncio
import json
import os
import subprocess
import sys

import httpx
import pytest
from mcp import Client, StdioServerParameters
from pydantic_core import to_jsonable_python

from benchmarks.server_process import serving
from continuity import Continuity, ContinuityError
from continuity.commands.handoffs.save import SaveHandoff
from continuity.web.operations import OPERATIONS

SHOP = "example.invalid/acme/shop"
SETTINGS = 'embedder = "none"\ntimezone = "Asia/Tokyo"\nexcluded_projects = ["payroll"]\n'
NOTE = "# Gate\n## WORK\nHalf done."
REFUSED = "refused"

COMMANDS = {"save_handoff": "save", "set_entity": "entity"}
POSITIONAL = {"query", "message", "mark", "name", "a", "b", "session_key"}
TOOLS = {"recall": "recall_past_conversation", "restore": "warm_restore"}


class Doors:
    def __init__(self, home, folder, http):
        self.home, self.folder, self.client = home, folder, http

    def python(self, method, **fields):
        with Continuity(self.home, timezone="Asia/Tokyo") as memory:
            try:
                return to_jsonable_python(getattr(memory, method)(**fields), by_alias=True)
            except ContinuityError as error:
                return {REFUSED: str(error)}

    def http(self, method, **fields):
        [route] = [each for each in OPERATIONS if each.method == method]
        reply = self.client.request(
            route.verb, f"/v1{route.path}", **{"params" if route.verb == "GET" else "json": fields}
        )
        return reply.json() if reply.is_success else {REFUSED: reply.text}

    def command(self, method, **fields):
        arguments, stdin = [COMMANDS.get(method, method)], fields.pop("markdown", "")
        if method == "record_turn":
            arguments, stdin, fields = ["record"], json.dumps(fields), {}
        for name, value in fields.items():
            option = [] if name in POSITIONAL else [f"--{name.replace('_', '-')}"]
            arguments += option if value is True else [*option, str(value)]
        done = self.run(*arguments, "--json", stdin=stdin)
        return {REFUSED: done.stderr} if done.returncode else json.loads(done.stdout)

    def mcp(self, method, **fields):
        async def call():
            async with Client(
                StdioServerParameters(
                    command=sys.executable, args=self._arguments("mcp"), cwd=self.folder, env=self._env
                )
            ) as client:
                return await client.call_tool(TOOLS[method], fields)

        result = asyncio.run(call())
        return {REFUSED: result.content[0].text} if result.is_error else result.structured_content

    def run(self, *arguments, stdin="", cwd=None):
        command = [sys.executable, *self._arguments(*arguments)]
        done = subprocess.run(
            command,
            input=stdin,
            cwd=cwd or self.folder,
            env=self._env,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def _arguments(self, *arguments):
        return ["-m", "continuity", "--home", str(self.home), *arguments]

    @property
    def _env(self):
        """The machine is in another zone than the setting."""
        return {**os.environ, "CONTINUITY_TIMEZONE": "", "TZ": "America/Chicago"}


def seed(home):
    with Continuity(home, embedder="none", timezone="UTC") as memory:
        for session, key, project, text, time in (
            ("run-1", "chat", SHOP, "The gate code is walrus.", "2026-03-01T00:17Z"),
            ("run-2", "tab", SHOP, "The gate code is now narwhal.", "2026-03-05T00:17Z"),
            ("run-3", "a", "example.invalid/a/twin", "The gate code is otter.", "2026-03-01T00:17Z"),
            ("run-4", "b", "example.invalid/b/twin", "The gate code is seal.", "2026-03-01T00:17Z"),
            ("run-5", "wages", "example.invalid/acme/payroll", "From before it was excluded.", "2026-03-01T00:17Z"),
        ):
            memory.record_turn(session, "user", text, session_key=key, project=project, timestamp=time)
    (home / "config.toml").write_text(SETTINGS)


@pytest.fixture(scope="module")
def doors(tmp_path_factory):
    home = tmp_path_factory.mktemp("doors") / "home"
    seed(home)
    with (
        serving(home, embedder="none", timezone="Asia/Tokyo") as server,
        httpx.Client(base_url=server.url, headers=server.authorization, timeout=60, trust_env=False) as client,
    ):
        yield Doors(home, tmp_path_factory.mktemp("folder"), client)


@pytest.fixture(params=["python", "command", "http"])
def door(request, doors):
    return getattr(doors, request.param)


@pytest.mark.parametrize(
    ("method", "fields", "loose", "exact"),
    [
        ("recall", {"query": "gate code"}, {"project": "shop"}, {"project": SHOP}),
        ("recall", {"query": "gate code"}, {"family": "run-1"}, {"family": "chat"}),
        ("context", {"message": "What is the gate code?"}, {"project": "SHOP"}, {"project": SHOP}),
        ("restore", {}, {"project": "shop", "family": "run-2"}, {"project": SHOP, "family": "tab"}),
        ("segments", {}, {"family": "run-1"}, {"family": "chat"}),
        ("status", {"project": "shop"}, {"as_of": "3"}, {"as_of": 3}),
        ("log", {"project": "shop"}, {"as_of": "20260305"}, {"as_of": "2026-03-04T15:00Z"}),
        ("log", {"project": "shop"}, {"since": "2026-03-05T09:00"}, {"since": "2026-03-05T00:00Z"}),
        ("diff", {"project": "shop"}, {"a": "20260302", "b": "20260306"}, {"a": "2026-03-02", "b": "2026-03-06"}),
        ("forget", {"dry_run": True}, {"project": "shop"}, {"project": SHOP}),
        ("forget", {"dry_run": True}, {"family": "run-1"}, {"family": "chat"}),
    ],
)
def test_a_loose_name_or_moment_means_the_exact_one_at_every_door(doors, method, fields, loose, exact):
    expected = doors.python(method, **fields, **exact)
    nothing = doors.python(method, **{**fields, **exact, "project": "unheard-of"})
    assert REFUSED not in expected and expected != nothing

    for door in (doors.python, doors.command, doors.http):
        assert door(method, **fields, **loose) == expected, door.__name__


@pytest.mark.parametrize("as_of", ["3", "20260305", "2026-03-05T09:00", "1772668800000"])
def test_an_agent_is_answered_as_the_class_answers(doors, as_of):
    expected = doors.python("recall", query="gate code", project=SHOP, budget=2_000, as_of=as_of)
    assert [hit["content"] for hit in expected["hits"]] == ["The gate code is walrus."]
    assert doors.mcp("recall", query="gate code", project="shop", as_of=as_of)["text"] == expected["text"]


def test_a_short_name_that_fits_two_projects_is_refused(doors):
    for door in (doors.python, doors.command, doors.http, doors.mcp):
        assert "names several projects" in door("recall", query="gate code", project="twin")[REFUSED]
    for door in (doors.python, doors.command, doors.http):
        assert "names several projects" in door("forget", project="twin", dry_run=True)[REFUSED]
        assert "names several projects" in door("save_handoff", markdown=NOTE, project="twin")[REFUSED]


def test_a_write_goes_to_the_project_and_the_family_that_a_read_would_mean(doors, door):
    before = doors.python("status")["projects"]
    saved = door("save_handoff", markdown=f"{NOTE} By {door.__name__}.", project="shop", family="run-1")
    assert (saved["project"], saved["family_key"]) == (SHOP, "chat")
    assert door("split", session_key="run-3", reason="idle")["family_key"] == "a"
    door("set_entity", name=door.__name__, project="shop")
    assert doors.python("entity", project=SHOP)["name"] == door.__name__
    assert len(doors.python("status")["projects"]) == len(before)


def test_a_time_without_an_offset_is_in_the_zone_of_the_setting(doors, door):
    session = f"morning-{door.__name__}"
    door("record_turn", session_id=session, role="user", content="Hello.", timestamp="2026-03-01T09:00")
    [entry] = doors.python("log", session_id=session, type="turn_recorded")
    assert entry["occurred_at"] == "2026-03-01T00:00:00Z"


def test_an_imported_time_is_in_that_zone_too(doors, tmp_path):
    line = {"session_id": "imported", "role": "user", "content": "Hello.", "timestamp": "2026-03-01T09:00"}
    (tmp_path / "turns.jsonl").write_text(json.dumps(line) + "\n")
    doors.run("import", str(tmp_path / "turns.jsonl"))
    [entry] = doors.python("log", session_id="imported", type="turn_recorded")
    assert entry["occurred_at"] == "2026-03-01T00:00:00Z"


@pytest.mark.parametrize(
    "arguments", [["log"], ["segments"], ["status"], ["diff", "0"], ["forget", "--dry-run"], ["show", "t12"]]
)
def test_the_command_prints_times_in_the_zone_of_the_setting(doors, arguments):
    assert "2026-03-01 09:17" in doors.run(*arguments, "--family", "b").stdout


@pytest.mark.parametrize(
    ("method", "fields"),
    [
        ("save_handoff", {"markdown": NOTE, "project": "payroll"}),
        ("save_handoff", {"markdown": NOTE, "family": "run-5"}),
        ("set_entity", {"name": "bonuses", "project": "payroll"}),
        ("record_turn", {"session_id": "new", "role": "user", "content": "Bonuses.", "project": "other/payroll"}),
        ("record_turn", {"session_id": "run-5", "role": "user", "content": "Bonuses."}),
    ],
)
def test_nothing_is_recorded_in_an_excluded_project(doors, door, method, fields):
    before = doors.python("status")["position"]
    assert "excluded_projects" in door(method, **fields)[REFUSED]
    assert doors.python("status")["position"] == before


def test_nothing_is_recorded_from_an_excluded_folder_or_imported_into_its_project(doors, tmp_path):
    (folder := tmp_path / "payroll").mkdir()
    line = {"session_id": "file", "role": "user", "content": "Bonuses."}
    (tmp_path / "plain.jsonl").write_text(json.dumps(line) + "\n")
    (tmp_path / "named.jsonl").write_text(json.dumps(line | {"project": "payroll"}) + "\n")
    before = doors.python("status")["position"]

    for arguments in (
        ["save"],
        ["save", "--family", "chat"],
        ["record"],
        ["entity", "bonuses"],
        ["overlay", "mission", "--describe", "Bonuses"],
        ["import", "../plain.jsonl", "--project", "payroll"],
        ["import", "../named.jsonl"],
    ):
        assert "excluded_projects" in doors.run(*arguments, stdin=NOTE, cwd=folder).stderr, arguments
    (folder / "HANDOFF.md").write_text(NOTE)
    assert "excluded_projects" in doors.run("save", str(folder / "HANDOFF.md")).stderr
    assert doors.python("status")["position"] == before


def test_a_key_wins_over_another_projects_short_name_even_before_its_first_turn(memory):
    before = memory.record_turn("s1", "user", "The gate code is walrus.", project=SHOP).position
    memory.record_turn("s2", "user", "The gate code is otter.", project="shop")

    assert [hit.content for hit in memory.recall("gate code", project="shop").hits] == ["The gate code is otter."]
    assert memory.recall("gate code", project="shop", as_of=before).hits == []


def test_an_opaque_key_is_reached_in_another_letter_case_only_by_a_person(memory, cli):
    memory.record_turn("s", "user", "The gate code is walrus.", project="aB3x")

    assert memory.forget(project="Ab3X").turns == 0
    assert memory.save_handoff(NOTE, project="Ab3X").project == "Ab3X"
    memory.record_turn("t", "user", "The door code is otter.", project="Garden")
    assert "otter" in cli("recall", "code", "--project", "garden").stdout


def test_a_star_is_refused_where_no_project_means_all(memory):
    with pytest.raises(ContinuityError, match="leave it out"):
        memory.forget("walrus", project="*")


def test_a_handoff_that_an_earlier_version_saved_under_a_session_id_does_not_hide_the_session(memory):
    memory.record_turn("run-1", "user", "Never delete a lease.", session_key="chat")
    memory._store.handle([SaveHandoff.of(markdown=NOTE, family="run-1")])

    assert "lease" in memory.restore(family="run-1", after="compaction").text
    erased = memory.forget(family="run-1")
    assert (erased.turns, erased.handoffs) == (1, 1)


def test_a_family_of_handoffs_keeps_its_key_when_a_session_takes_the_same_id(memory):
    memory.save_handoff(NOTE, family="42")
    memory.record_turn("42", "user", "Somebody else's words.", session_key="dave")

    assert memory.save_handoff(f"{NOTE} More.", family="42").family_key == "42"
    erased = memory.forget(family="42")
    assert (erased.turns, erased.handoffs) == (0, 2)


def test_forget_refuses_a_session_id_that_ran_in_two_families(memory):
    for key in ("alice", "bob"):
        memory.record_turn("1", "user", "Hello.", session_key=key)
    with pytest.raises(ContinuityError, match="alice, bob"):
        memory.forget(family="1")


def test_a_new_runtime_id_joins_the_family_that_an_earlier_one_names(memory):
    memory.record_turn("run-1", "user", "Hello.", session_key="chat")
    assert memory.change_session("run-1", "run-2").family_key == "chat"


def test_a_stream_keeps_the_project_that_its_short_name_meant(doors):
    def record(project):
        doors.python("record_turn", session_id=project, role="user", content="Hello.", project=project)

    record("example.invalid/a/quay")
    with doors.client.stream("GET", "/v1/events", params={"project": "quay", "type": "turn_recorded"}) as stream:
        record("example.invalid/b/quay")
        record("example.invalid/a/quay")
        first = next(line for line in stream.iter_lines() if line.startswith("data:"))
    assert json.loads(first.removeprefix("data:"))["project"] == "example.invalid/a/quay"


def test_turns_that_an_exclusion_kept_out_come_in_once_it_is_lifted(home, tmp_path):
    lines = [{"session_id": name, "role": "user", "content": "Hello.", "project": name} for name in ("shop", "payroll")]
    (path := tmp_path / "turns.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    for excluded, turns in ((["payroll"], 1), ([], 2)):
        with Continuity(home, excluded_projects=excluded) as memory:
            memory.import_paths(path)
            assert memory.status().turns == turns
