"""`export`, and its verbatim import into an empty log."""

import gzip
import json
import stat

import pytest

from continuity import ContinuityError
from continuity.commands.maintenance.verify import Chain
from tests.disk import tamper
from tests.service.sharing.histories import contents, fill, turns


def everything(memory):
    log = memory._store.log
    chain = Chain(log)
    records = [record for page in chain.pages() for record in page]
    return records, log.salt, {key: log.head(key) for key in chain.heads}


@pytest.fixture
def filled(memory):
    fill(memory)
    memory.forget("refunds")
    memory.forget(turn="u3")
    return memory


@pytest.fixture
def exported(filled, tmp_path):
    filled.export(tmp_path / "log.jsonl")
    return tmp_path / "log.jsonl"


def test_an_empty_log_becomes_an_exact_copy_there_and_back(filled, machine, send, log_url):
    moved, back = machine("moved", log_url=log_url), machine("back")
    assert send(filled, moved).new == filled.status().position
    send(moved, back)
    assert moved.verify().problems == []
    assert everything(filled) == everything(moved) == everything(back)
    assert moved.restore("cart tests", as_of="2025-06-01").text == filled.restore("cart tests", as_of="2025-06-01").text


def test_a_copy_knows_what_the_original_knew(filled, machine, send, log_url):
    moved = machine("moved", log_url=log_url)
    send(filled, moved)
    assert moved.save_handoff("## Notes\nA note with no number.", "shop").duplicate
    assert send(filled, moved).new == send(moved, filled).new == 0
    assert everything(moved) == everything(filled)


def test_one_project_holds_nothing_of_the_others_and_is_recorded_anew(filled, machine, send, tmp_path):
    target = machine("target")
    assert send(filled, target, "shop").projects == ("shop",)
    assert "Another project" not in (tmp_path / "sent.jsonl").read_text(encoding="utf-8")
    assert turns(target) == [turn for turn in turns(filled) if turn.project == "shop"]
    assert target.status().position < filled.status().position


def test_a_named_project_takes_all_and_an_excluded_one_is_left_out(exported, machine):
    assert machine("named").import_paths(exported, "mine").projects == ("mine",)
    choosy = machine("choosy", excluded_projects=["shop"])
    assert "left out shop" in choosy.import_paths(exported).warnings[0]
    assert contents(choosy) == ["Another project's turn."]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-16"),
        lambda text: gzip.compress(text.rstrip().encode()),
        lambda text: "\n".join(json.dumps(json.loads(line)) for line in text.splitlines()).encode(),
    ],
)
def test_the_file_as_a_shell_or_an_editor_saves_it_gives_the_same_copy(filled, exported, machine, save):
    exported.write_bytes(save(exported.read_text(encoding="utf-8")))
    target = machine("target")
    target.import_paths(exported)
    assert everything(target) == everything(filled)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:-3], "cut short"),
        (lambda lines: [*lines[:5], lines[5][:40]], "line 6 is not valid JSON"),
        (lambda lines: lines[:4] + lines[5:], "line 5 does not follow"),
        (
            lambda lines: [line.replace("in cents", "in euros") for line in lines],
            "line 4 has a body that does not match",
        ),
        (lambda lines: [line.replace("with the [forgotten]", "with a lie") for line in lines], "does not match"),
        (lambda lines: [*lines[:3], '{"position": "x"}', *lines[3:]], "line 4 is not an event"),
        (lambda lines: [lines[0].replace(":1,", ":2,"), *lines[1:]], "upgrade agent-continuity"),
        (lambda lines: [lines[0].replace('"salt":"', r'"salt":"\ud83d'), *lines[1:]], "line 1 is not valid JSON"),
        (lambda lines: ['{"continuity_export": null}', *lines[1:]], "header"),
    ],
)
def test_a_damaged_file_is_refused_whole(exported, machine, damage, message):
    exported.write_text("\n".join(damage(exported.read_text(encoding="utf-8").splitlines())), encoding="utf-8")
    target = machine("target")
    assert message in target.import_paths(exported).errors[0]
    assert target.status().position == 0


def test_the_file_is_private_and_replaces_only_an_earlier_export(filled, exported, home, tmp_path):
    assert filled.export(exported).events == filled.status().position
    assert stat.S_IMODE(exported.stat().st_mode) == 0o600
    (tmp_path / "thesis.txt").write_text("years of work")
    for destination, message in [
        (tmp_path / "thesis.txt", "not an earlier export"),
        (tmp_path, "not an earlier export"),
        (home / "copy.jsonl", "inside the home"),
        (tmp_path / "absent" / "log.jsonl", "cannot write"),
    ]:
        with pytest.raises(ContinuityError, match=message):
            filled.export(destination)
    with pytest.raises(ContinuityError, match="no project 'absent'"):
        filled.export(exported, project="absent")
    assert (tmp_path / "thesis.txt").read_text() == "years of work"


def test_a_damaged_log_or_an_erasure_meanwhile_leaves_no_file(filled, home, tmp_path):
    with pytest.raises(ContinuityError, match="forgotten during the export"):
        filled.export(tmp_path / "log.jsonl", progress=lambda done, total: filled.forget("cents"))
    tamper(home / "log.db", "UPDATE events SET project = 'x' WHERE position = 3")
    with pytest.raises(ContinuityError, match="position 3"):
        filled.export(tmp_path / "log.jsonl")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_the_command_writes_a_file_or_stdout(filled, cli, tmp_path):
    assert json.loads(cli("export", "all.jsonl", "--json").stdout)["events"] == filled.status().position
    assert cli("export").stdout == (tmp_path / "all.jsonl").read_text(encoding="utf-8")
    assert "Exported 3 events" in cli("export", "blog.jsonl", "--project", "blog").stdout
    assert "Records: 0 new" in cli("import", "all.jsonl").stdout


def test_the_command_writes_sigmas_files(filled, cli, tmp_path):
    cli("export", "--sigma", "sigma", "--project", "blog")
    written = "".join(path.read_text(encoding="utf-8") for path in (tmp_path / "sigma").rglob("*.json"))
    assert "Another project's turn." in written
    assert "cents" not in written
