import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from continuity import Continuity, ContinuityError, NotFoundError
from continuity.api.door_access import DoorAccess
from continuity.sources.projects import Projects
from tests.embeddings_server import embeddings_server, word_vector


def say(handle, content, **fields):
    return handle.record_turn("s", "user", content, **{"session_key": "chat", "project": "app"} | fields)


def said(handle):
    return [turn.content for turn in handle.turns("chat")]


def files_holding(folder, text):
    """In another process, since closing a database's file would drop this one's locks on it."""
    script = "import sys, pathlib as p; print(*(f for f in p.Path(sys.argv[1]).rglob('*') if f.is_file() and "
    script += "sys.argv[2].encode() in f.read_bytes()))"
    return subprocess.run([sys.executable, "-c", script, folder, text], capture_output=True, check=True).stdout.split()


@pytest.fixture
def ann(memory):
    say(mine := memory.for_owner("ann"), "I have zebrafever.", item={"text": "I have zebrafever."})
    return mine


@pytest.fixture
def bob(memory):
    say(mine := memory.for_owner("bob"), "I live in Oslo.")
    return mine


def test_the_stores_own_handle_sees_everything(memory, ann, bob):
    assert {hit.content for hit in memory.recall("zebrafever Oslo").hits} == {"I have zebrafever.", "I live in Oslo."}
    assert [each.project for each in memory.status().projects] == ["owner[ann]:app", "owner[bob]:app"]
    assert memory.turns("owner[ann]:chat")[0].item == {"text": "I have zebrafever."}
    assert memory.turns("chat") == []


def test_an_owner_cannot_name_what_is_anothers(memory, ann, bob):
    assert bob.turns("owner[ann]:chat") == bob.recall("zebrafever", "owner[ann]:app").hits == []
    say(bob, "Planted.", project="owner[ann]:app", session_key="owner[ann]:chat")
    assert said(ann) == ["I have zebrafever."]
    with pytest.raises(ContinuityError, match="another owner"):
        bob.for_owner("ann")
    with pytest.raises(NotFoundError):
        ann.show(f"t{memory.status().position}")


def test_ids_that_look_alike_are_different_owners(memory):
    ids = ["a", "A", "a ", "a]:b", "a%5D%3Ab", "../a", "é", "e\u0301", "a\0", "a\ufffd", "a\ud83d", "x" * 200]
    for number, each in enumerate(ids):
        say(memory.for_owner(each), str(number))
    assert [said(memory.for_owner(each)) for each in ids] == [[str(number)] for number in range(len(ids))]


@pytest.mark.parametrize("id", [None, "", " ", True, 1.5, "x" * 201])
def test_a_missing_id_is_refused_and_opens_nothing(memory, id):
    with pytest.raises(ContinuityError, match="owner: expected an id"):
        memory.for_owner(id)


def test_rules_for_all_projects_stay_on_their_side(memory, ann):
    ann.remember("Speak like a pirate.", everywhere=True)
    memory.remember("Never name the supplier.", everywhere=True)
    say(memory, "Hello.")
    assert [rule.text for rule in ann.rules("app")] == ["Speak like a pirate."]
    assert [rule.text for rule in memory.rules("app")] == ["Never name the supplier."]


def test_a_short_name_never_leads_into_an_owners_project(memory, ann):
    say(ann, "Hello.", project="acme.dev/team/shop", session_key="work")
    assert memory.save_handoff("# Ours", "shop").project == "shop"


def test_coding_agents_are_shown_nothing_of_an_owners(memory, ann):
    ann.save_handoff("## WORK\nTreating zebrafever.")
    ann.remember("Ask about zebrafever.", everywhere=True)
    ann.record_turn("s", "assistant", "For zebrafever.", tools=[{"name": "Edit", "input": {"file_path": "dose.py"}}])

    def telling(handle):
        answers = handle.restore(full=True), handle.recall("treating"), handle.why("dose.py"), handle.sessions()
        return ["zebrafever" in str(each) for each in (*answers, handle.rules())]

    assert all(telling(ann)) and not any(telling(DoorAccess(memory).for_agents(Projects(), chats=False).memory))


def test_one_call_forgets_an_owner_from_every_file(memory, home, ann, bob):
    ann.save_handoff("## WORK\nTreating zebrafever.", family="chat")
    ann.remember("Ask about zebrafever.", everywhere=True)
    ann.record_compaction("s", "About zebrafever.")
    ann.restore()
    memory.flush()
    assert files_holding(home, "zebrafever")
    assert not ann.forget(everything=True).pending
    assert files_holding(home, "zebrafever") == []
    assert (said(ann), said(bob), memory.verify().ok, ann.verify().ok) == ([], ["I live in Oslo."], True, True)
    assert "content_erased" not in bob.status().events


def test_everything_needs_an_owner_and_nothing_else(memory, ann):
    with pytest.raises(ContinuityError, match="name the owner"):
        memory.forget(everything=True)
    with pytest.raises(ContinuityError, match="not both"):
        ann.forget("zebrafever", everything=True)
    assert said(ann) == ["I have zebrafever."]


def test_the_stores_erasure_reaches_owners_that_it_never_opened(home, tmp_path, log_url):
    with Continuity(home, log_url=log_url) as memory:
        for who in ("ann", "bob"):
            say(memory.for_owner(who), f"{who} has zebrafever.")
            memory.for_owner(who).restore()
    with Continuity(tmp_path / "elsewhere" if log_url else home, log_url=log_url) as memory:
        memory.forget("zebrafever")
    with Continuity(home, log_url=log_url) as memory:
        assert files_holding(home, "zebrafever") == []
        *_, turn, erasure = memory.for_owner("ann").events()
        assert (turn.body["content"], erasure.erased) == ("ann has [forgotten].", [turn.position])


def test_an_export_holds_one_owner_and_opens_anywhere(memory, ann, bob, tmp_path):
    ann.export(path := tmp_path / "ann.jsonl")
    assert "Oslo" not in path.read_text() and "owner[" not in path.read_text()
    with Continuity(tmp_path / "new") as new:
        for handle in (new, new.for_owner("moved")):
            handle.import_paths(path)
            assert [turn.item for turn in handle.turns("chat")] == [{"text": "I have zebrafever."}]
        assert new.verify().ok


def test_owners_come_along_in_a_backup_a_copy_and_a_merge(memory, ann, bob, tmp_path, used_store):
    ann.abandon(say(ann, "A slip.").mark)
    memory.backup(tmp_path / "backup")
    memory.export(path := tmp_path / "all.jsonl")
    with Continuity(tmp_path / "backup") as backup, Continuity(tmp_path / "copy") as copy:
        for other in (copy, merged := used_store("used")):
            other.import_paths(path)
        for other in (backup, copy, merged):
            assert [said(other.for_owner(who)) for who in ("ann", "bob")] == [said(ann), said(bob)]
            assert say(other.for_owner("ann"), "Again.", turn_id=ann.turns("chat")[0].turn_id).duplicate


@pytest.mark.parametrize("harm", ["deleted", "overwritten"])
def test_an_owners_folder_is_made_again_from_the_log(memory, home, ann, harm):
    before = ann.events()
    ann.close()
    [folder] = (home / "owners").iterdir()
    if harm == "deleted":
        shutil.rmtree(folder)
    else:
        for name in ("index.db", "views.db"):
            (folder / name).write_bytes(b"no database" * 500)
    assert ann.events() == before


def test_a_backup_that_is_put_back_takes_the_owners_back_too(home, tmp_path):
    with Continuity(home) as memory:
        say(memory.for_owner("ann"), "Kept.")
        memory.backup(tmp_path / "then.db")
        say(memory.for_owner("ann"), "Lost.")
        said(memory.for_owner("ann"))
    shutil.copy(tmp_path / "then.db", home / "log.db")
    with Continuity(home) as memory:
        say(memory, "Another's.")
        assert said(memory.for_owner("ann")) == ["Kept."]


def test_the_stores_analysis_serves_each_owner_as_their_own_would(home, tmp_path):
    def vectors(texts):
        return 200, {"data": [{"index": at, "embedding": word_vector(text, 8)} for at, text in enumerate(texts)]}

    with embeddings_server(vectors) as server:
        settings = {"embedder": "by-words", "embedder_url": server.url}
        with Continuity(home, **settings) as memory, Continuity(tmp_path / "alone", **settings) as alone:
            for number, words in enumerate(["Rotate the token.", "We decided on pears.", "The token leaked."]):
                say(memory.for_owner("bob"), f"Bob says: {words}")
                for handle in (memory.for_owner("ann"), alone):
                    say(handle, words, turn_id=str(number))
            assert (memory.analyze().turns, alone.analyze().turns) == (6, 3)
            ann = memory.for_owner("ann")
            own, wanted = ([each.body for each in handle.events(types=["turn_analyzed"])] for handle in (ann, alone))
            assert own == wanted and len(own) == 3 and ann.analyze().turns == 0


def test_threads_and_instances_write_for_many_owners_at_once(home, log_url):
    with Continuity(home, log_url=log_url) as first, Continuity(home, log_url=log_url) as second:

        def chat(number):
            mine = (first, second)[number % 2].for_owner(f"u{number // 4}")
            say(mine, str(number), turn_id=str(number % 4))
            assert str(number) in said(mine)

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(chat, range(120)))
        for owner in range(30):
            assert sorted(map(int, said(first.for_owner(f"u{owner}")))) == list(range(4 * owner, 4 * owner + 4))
        assert first.verify().ok


@pytest.mark.skipif(sys.platform != "linux", reason="it counts /proc/self/fd")
def test_handles_that_are_kept_do_not_keep_their_files_open(memory):
    before = len(list(Path("/proc/self/fd").iterdir()))
    handles = [memory.for_owner(f"u{number}") for number in range(60)]
    for handle in handles:
        say(handle, "Hello.")
        said(handle)
    assert len(list(Path("/proc/self/fd").iterdir())) - before < 160
    assert said(handles[0]) == ["Hello."]


def test_closing_a_handle_leaves_the_store_open_and_not_the_reverse(memory, ann):
    with memory.for_owner("ann"):
        pass
    assert said(ann) == ["I have zebrafever."]
    memory.close()
    with pytest.raises(ContinuityError, match="has been closed"):
        said(ann)


def test_the_command_line_keeps_to_an_owner(cli, ann, bob, tmp_path):
    assert "zebrafever" not in cli("--owner", "bob", "recall", "I").stdout
    [turn] = json.loads(cli("--owner", "ann", "turns", "chat", "--json").stdout)
    [event] = json.loads(cli("--owner", "ann", "events", "--type", "turn_recorded").stdout)
    assert turn["item"] == event["body"]["item"] == {"text": "I have zebrafever."}
    cli("--owner", "bob", "abandon", turn["mark"])
    assert cli("--owner", "bob", "turns", "chat").stdout == "No turns.\n"
    assert "zebrafever" in cli("--owner", "ann", "turns", "chat").stdout
    cli("--owner", "ann", "forget", "--everything", "--yes")
    assert said(ann) == []
    for command in ("mcp", "serve", "doctor"):
        assert "leave out --owner" in cli("--owner", "ann", command, status=2).stderr
