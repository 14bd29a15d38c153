import pytest

ERROR = "ld: cannot find symbol kiln_table"


def run(command, output, status=None):
    """A shell call as Codex stores it, or with no exit status as Claude Code does."""
    if status is None:
        return {"name": "Bash", "input": {"command": command}, "output": output}
    return {"name": "shell", "input": {"command": command}, "output": f"Exit code: {status}\nOutput:\n{output}"}


def edit(path):
    return {"name": "Edit", "input": {"file_path": path, "new_string": "x"}, "output": "ok"}


def work(memory, *steps, session="s"):
    """A step is what the agent says, a call that it makes, or both."""
    for step in steps:
        parts = step if isinstance(step, tuple) else (step,)
        said = "".join(part for part in parts if isinstance(part, str))
        memory.record_turn(session, "assistant", said, tools=[part for part in parts if isinstance(part, dict)])


def best(found):
    return min(found.hits, key=lambda hit: hit.rank)


@pytest.mark.parametrize(
    "query", [ERROR, ERROR.upper(), f'How did we fix "{ERROR}"?', f"how did we get past {ERROR} in the nightly build"]
)
def test_an_exact_string_in_failed_output_beats_any_number_of_turns_with_its_words(memory, query):
    work(memory, run("make", f"compiling\n{ERROR}\n", 2))
    failure = memory.status().position
    memory.record_turns(
        {"session_id": "later", "role": "user", "content": f"Find kiln_table {n}: ld cannot list that symbol."}
        for n in range(300)
    )
    found = memory.recall(query)
    assert best(found).mark == f"t{failure}"
    assert ERROR in found.text


def test_a_quoted_string_that_was_said_beats_its_words_in_another_order(memory):
    work(memory, "We call it the slow glaze ramp, after some thought about other names for the whole schedule.")
    work(memory, "Ramp the glaze slow, glaze slow, ramp.", session="other")
    assert best(memory.recall('"slow glaze ramp"')).content.startswith("We call it")
