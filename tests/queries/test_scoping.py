"""Without owners too, a read keeps to the project or the family that it names."""

import inspect

import pytest

from continuity import Continuity, NotFoundError
from continuity.result_json import result_json

ASKED = {"query": "pears", "message": "pears", "name": "security", "a": 0, "path": "src/pears.py"}
READS = [
    name
    for name, method in inspect.getmembers(Continuity, callable)
    if name[0] != "_" and {"project", "family"} & (given := set(inspect.signature(method).parameters))
    if {"as_of", "a"} & given
]


def talk(memory, who, project, key):
    place = {"session_id": f"of-{who}", "session_key": key, "project": project}
    paths = "src/pears.py", f"src/{who}.py"
    tools = [{"name": "Edit", "input": {"file_path": path, "new_string": who}, "output": "done"} for path in paths]
    tools.append({"name": "Bash", "input": {"command": f"pytest {who}"}, "output": "1 failed in 1s", "error": True})
    memory.record_turn(role="user", content=f"Always pick pears for {who}.", turn_id="1", **place)
    memory.record_turn(role="assistant", content=f"I chose pears, {who}.", turn_id="2", tools=tools, **place)
    memory.record_compaction(f"of-{who}", f"Pears for {who}.")
    memory.save_handoff(f"# HANDOFF S1\n## WORK\nPears for {who}.", project, key)
    memory.record_turn(role="user", content=f"More pears for {who}.", **place)


def answers(memory, name, **scope):
    """Whatever the method says within that scope, whichever mark or session it is asked about."""
    parameters = inspect.signature(getattr(memory, name)).parameters
    if not scope.keys() <= parameters.keys():
        return
    fixed = {each: value for each, value in ASKED.items() if each in parameters} | scope
    variants = [{}]
    if "mark" in parameters:
        variants = [{"mark": entry.mark} for entry in memory.log()]
    elif name == "resume":
        variants = [{"session_id": "of-quokka"}, {"session_id": "of-wombat"}]
    elif name == "restore":
        variants += [{"message": None}, {"full": True}, {"after": "compaction"}]
    elif name in ("turns", "compactions"):
        fixed = {"family": "chat"} | fixed
    for variant in variants:
        try:
            yield result_json(getattr(memory, name)(**fixed | variant)).decode()
        except NotFoundError:
            continue


def leaks(memory, **scope):
    found = {name: " ".join(answers(memory, name, **scope)).replace("of-wombat", "") for name in READS}
    return sorted(name for name, text in found.items() if "wombat" in text.lower())


@pytest.mark.parametrize("order", [1, -1])
def test_two_projects_that_share_a_key_read_nothing_of_each_other(memory, order):
    for who in ("quokka", "wombat")[::order]:
        talk(memory, who, f"{who}-app" if who == "quokka" else "theirs", "chat")
    assert len(memory.turns("chat", project="quokka-app")) == len(memory.turns("chat", project="theirs")) == 3
    assert leaks(memory, project="quokka-app") == leaks(memory, project="quokka-app", family="chat") == []
    assert {"restore", "recall", "show", "turns", "events", "why", "sessions"} <= set(leaks(memory, project="theirs"))


@pytest.mark.parametrize("order", [1, -1])
def test_two_families_of_one_project_read_nothing_of_each_other(memory, order):
    for who in ("quokka", "wombat")[::order]:
        talk(memory, who, "app", "chat" if who == "quokka" else "theirs")
    assert leaks(memory, family="chat") == leaks(memory, family="chat", project="app") == []
    assert "Pears for quokka" in memory.restore(family="chat", full=True).text


@pytest.mark.parametrize("scope", [{"family": "new"}, {"project": "new"}, {"family": "new", "project": "other"}])
def test_a_name_that_matches_nothing_falls_back_to_nothing(memory, scope):
    talk(memory, "wombat", "app", "chat")
    memory.save_handoff("## WORK\nPears for wombat, whoever asks.", "app")
    memory.remember("Ask wombat about pears.", "app")
    memory.set_entity("wombat", "app")
    assert leaks(memory, **scope) == []


def test_a_new_family_gets_nothing_of_its_projects_other_families(memory):
    talk(memory, "wombat", "app", "chat")
    assert leaks(memory, family="new", project="app") == []


def test_a_section_is_not_dated_by_another_familys_handoff(memory):
    for number, key in enumerate(("theirs", "chat"), 1):
        memory.save_handoff(f"# HANDOFF S{number}\n## WORK\nPick the pears by the wall.", "app", key)
    assert "unchanged since" in memory.restore("pears", project="app").text
    text = memory.restore("pears", family="chat").text
    assert "Pick the pears" in text and "unchanged since" not in text


def test_a_retry_is_a_duplicate_in_its_own_project_alone(memory):
    def send(session, project):
        return memory.record_turn(session, "user", "Hello.", "chat", project, "1")

    first, second = send("a", "ann"), send("b", "bob")
    retries = [send("a", "ann"), send("b", "bob"), send("a", None), send("b", None), send("b2", "bob")]
    assert not second.duplicate and all(each.duplicate for each in retries)
    assert [each.position for each in retries] == [first.position, second.position] * 2 + [second.position]


def test_each_family_edits_its_own_handoff_of_a_number(memory):
    saved = [memory.save_handoff(f"# HANDOFF S1\n{text}", "app", key) for text in "ab" for key in ("ann", "bob")]
    assert [(each.number, each.version) for each in saved] == [(1, 1), (1, 1), (1, 2), (1, 2)]
    assert memory.save_handoff("# HANDOFF S1\nb", "app", "bob").position == saved[-1].position
    assert memory.verify().ok
