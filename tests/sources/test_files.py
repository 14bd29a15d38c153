"""Handoffs, BOND's state and Continuity's own lines."""

import json
import subprocess
import sys

import pytest

from tests.sources.histories import events, head, iso, texts, turns, write

HANDOFF = "# HANDOFF S4 — Tidepool\n## Written: 2025-03-03\n## DECISIONS\nUse pg-boss, as café orders need it.\n"


def line(content, **fields):
    return {"session_id": "s", "role": "user", "content": content} | fields


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_handoff_saved_by_another_editor_is_the_same_handoff(memory, tmp_path, encoding):
    path = tmp_path / "notes.md"
    path.write_text(HANDOFF, encoding="utf-8")
    assert memory.import_paths(path).new == 1
    path.write_text(HANDOFF, encoding=encoding, newline="\r\n")
    assert memory.import_paths(path).new == 0


def test_handoffs_belong_to_their_folder_and_an_edit_is_a_new_version(memory, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    for name in ("a.md", "b.md", "README.md"):
        (folder / name).write_text(f"{HANDOFF}From {name}", encoding="utf-8")
    report = memory.import_paths(folder)
    assert (report.projects, report.new, report.ignored_files) == ((str(folder.resolve()),), 2, 1)
    (folder / "a.md").write_text(f"{HANDOFF}Changed.", encoding="utf-8")
    assert memory.import_paths(folder).new == 1
    assert memory.import_paths(folder, project="named").projects == ("named",)


def test_a_whole_repository_gives_only_its_handoffs(memory, tmp_path):
    root = tmp_path / "repo"
    for name, text in {
        "docs/api.md": "# API\nCalls.",
        "docs/handoffs/march.md": "Tried a lock.",
        "x.md": HANDOFF,
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    subprocess.run(["git", "init", "-q", root], check=True)
    assert memory.import_paths(root).formats == {"handoff": 2}


def test_bond_state_sets_the_entity_and_the_heat_once(memory, tmp_path):
    state = tmp_path / "state"
    state.mkdir()
    (state / "active_entity.json").write_text(json.dumps({"entity": "TIDEPOOL", "class": "project", "entered": iso(0)}))
    concepts = {"webhook": {"count": 9, "last": 1_741_000_000.5}, "broken": {}}
    (state / "heatmap.json").write_text(json.dumps({"concepts": concepts}, indent=2))
    report = memory.import_paths(state, project="p")
    focus = memory.entity("p", as_of="2025-03-03T11:08Z")
    assert (focus.name, list(focus.hot_concepts), report.skipped) == ("TIDEPOOL", ["webhook"], 1)
    (state / "heatmap.json").write_text(
        json.dumps({"concepts": concepts | {"label": {"count": 1, "last": 1_741_000_100}}})
    )
    memory.import_paths(state, project="p")
    assert len(events(memory, "concepts_touched")) == 2


def test_lines_without_ids_are_known_again_when_mended_grown_or_moved(memory, tmp_path):
    lines = [line("hello"), line("ok"), line("ok", role="wizard"), line("ok")]
    report = memory.import_paths(write(tmp_path / "a.jsonl", lines))
    assert (report.new, report.skipped) == (3, 1)
    assert "a.jsonl, line 3: role" in report.warnings[0]
    lines[2] = line("ok", role="assistant")
    memory.import_paths(write(tmp_path / "a.jsonl", lines))
    memory.import_paths(write(tmp_path / "a.jsonl", [*lines, line("ok")]))
    assert memory.import_paths(write(tmp_path / "moved.txt", [*lines, line("ok")])).new == 0
    assert texts(memory).count("ok") == 4


def test_equal_words_in_another_file_are_another_turn(memory, tmp_path):
    memory.import_paths(write(tmp_path / "monday.jsonl", [line("Merge it?"), line("ok")]))
    memory.import_paths(write(tmp_path / "tuesday.jsonl", [line("Deploy it?"), line("ok")]))
    assert texts(memory).count("ok") == 2


def test_a_line_that_the_decider_refuses_spares_its_neighbours(memory, tmp_path):
    lines = [line("a", embedding=[1, 0]), line("b", embedding=[1, 0, 0]), line("c", project="other")]
    report = memory.import_paths(write(tmp_path / "a.jsonl", lines), analyze=False)
    assert texts(memory) == ["a", "c"]
    assert "line 2: embedding" in report.warnings[0]


def test_record_keeps_the_good_lines_and_names_the_bad(cli, memory):
    lines = [
        json.dumps(line("one", turn_id="t")),
        "{oops",
        "",
        json.dumps(line("again", turn_id="t")),
        json.dumps(line("two")),
    ]
    done = cli("record", "--project", "p", stdin="\ufeff" + "\r\n".join(lines), status=1)
    assert done.stdout == "Turns: 2 new, 1 known, 1 skipped.\n"
    assert done.stderr.startswith("stdin, line 2: not valid JSON")
    assert [(turn.content, turn.project) for turn in turns(memory)] == [("one", "p"), ("two", "p")]


def test_record_acknowledges_each_turn_while_the_pipe_stays_open(home, memory):
    command = [sys.executable, "-m", "continuity", "--home", home, "record", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for text in ("one", "two"):
            print(json.dumps(line(text, turn_id=text)), file=process.stdin, flush=True)
            receipt = json.loads(process.stdout.readline())
            assert (receipt["turn_id"], receipt["position"]) == (text, head(memory))
    assert process.returncode == 0
