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


def test_a_hit_on_an_error_brings_the_diagnosis_the_edit_and_the_run_that_passed(memory):
    work(
        memory,
        run("make test", ERROR, 2),
        ("That happens because the object is missing from the link line.", edit("/gone/kiln/Makefile")),
        run("make test", "12 passed", 0),
        "All is well again.",
        "Now for the brochure.",
    )
    text = memory.recall(ERROR).text
    story = ["(failed, exit 2) make test", ERROR, "missing from the link line", "(edited) Makefile", "passed", "well"]
    places = [text.index(part) for part in story]
    assert places == sorted(places)
    assert "brochure" not in text


@pytest.mark.parametrize(
    ("retry", "told"),
    [
        (run("make test", f"linking once more\n{ERROR}", 2), "(same error) make test"),
        (run("make test", "1 failed, 11 passed", 2), "failed"),
        (run("make test | tail -1", "done", 0), "unknown"),
    ],
)
def test_a_later_run_that_was_not_seen_to_pass_is_not_told_as_the_fix(memory, retry, told):
    work(memory, run("make test", ERROR, 2), ("Trying the link line.", edit("/gone/kiln/Makefile")), retry)
    last = memory.recall(f'"{ERROR}"').text.splitlines()[-2]
    assert told in last
    assert "` passed" not in last
    assert "succeeded" not in last


def test_what_followed_an_error_stays_in_its_session_and_before_the_moment_asked(memory):
    work(memory, run("make test", ERROR, 2))
    before = memory.status().position
    work(memory, "Because the brochure is late, we print on Monday.", session="other")
    work(memory, "Because the object is missing from the link line.")
    assert "link line" in memory.recall(ERROR).text
    assert "brochure" not in memory.recall(ERROR).text
    assert "link line" not in memory.recall(ERROR, as_of=before).text


@pytest.mark.parametrize("path", ["src/kiln/ramp.py", "kiln\\ramp.py", "/elsewhere/kiln/ramp.py"])
def test_a_path_finds_the_request_behind_its_change_though_no_word_is_shared(memory, path):
    memory.record_turn("s", "user", "Pots crack when the heat climbs too fast, so slow it down.")
    work(memory, edit("/gone/src/kiln/ramp.py"))
    memory.record_turn("other", "user", "Wheelchairs cannot get into the shop.")
    work(memory, edit("/gone/src/shop/ramp.py"), session="other")
    found = memory.recall(f"why did we change {path}?", limit=2)
    assert "Pots crack" in found.text
    assert "Wheelchairs" not in found.text


def test_a_query_that_is_mostly_filler_matches_by_its_subject(memory):
    work(memory, "The panel now shows the kiln's temperature.")
    work(memory, "Let's continue the work from the last session on the brochure.", session="other")
    assert "panel" in best(memory.recall("let's continue the panel work from last session")).content
