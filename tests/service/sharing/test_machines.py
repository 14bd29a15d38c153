"""Several homes on one PostgreSQL log."""

import threading

import pytest

from benchmarks.postgres_cluster import PASSWORD, execute
from continuity import Continuity
from tests.disk import files_holding
from tests.embeddings_server import by_words, embeddings_server
from tests.service.sharing.histories import contents, fill, handoffs, segments, turns


@pytest.fixture
def joined(machine, postgres_url):
    return lambda name, **settings: machine(name, log_url=postgres_url, **settings)


def test_the_same_commands_give_the_same_answers_on_both_back_ends(machine, joined):
    def answers(memory):
        fill(memory)
        memory.forget("refunds")
        assert memory.verify().problems == []
        then = "2025-06-01"
        return (
            {turn._replace(id="", turn_id="", segment="") for turn in turns(memory)},
            handoffs(memory),
            memory.status().events,
            [(entry.position, entry.type) for entry in memory.log(project="shop", limit=7)],
            memory.diff(3, 12).events,
            [(hit.mark, hit.rank) for hit in memory.recall("cart tests", as_of=then).hits],
            memory.restore("which database", "shop", as_of=then).text,
            memory.show("t3").turns[0].content,
        )

    assert answers(joined("shared")) == answers(machine("local"))


def test_a_new_machine_catches_up_with_progress_and_writes_the_same_files(joined, tmp_path):
    first = joined("first")
    fill(first)
    first.flush()
    second, reports = joined("second"), []
    second.replay(progress=lambda done, total: reports.append((done, total)))
    assert (first.status().position,) * 2 in reports
    assert (turns(second), segments(second)) == (turns(first), segments(first))

    def files(name):
        home = tmp_path / name
        return {path.relative_to(home): path.read_bytes() for path in home.glob("*/**/*") if path.is_file()}

    assert files("second") == files("first") != {}
    assert not (tmp_path / "second" / "log.db").exists()


def test_a_read_sees_what_another_machine_has_just_written(joined):
    first, second = joined("first"), joined("second")
    assert contents(second) == []
    first.record_turn("s", "user", "Just now.", turn_id="t1")
    assert contents(second) == ["Just now."]
    assert second.record_turn("s", "user", "Just now.", turn_id="t1").duplicate


@pytest.mark.parametrize("shared_turns", [0, 1, 5])
def test_the_views_and_files_of_another_log_are_rebuilt(home, postgres_url, joined, shared_turns):
    with Continuity(home) as local:
        local.record_turn("s", "user", "Local zanzibar.")
    team = joined("team")
    for number in range(shared_turns):
        team.record_turn("s", "user", f"Shared {number}.")
    with Continuity(home, log_url=postgres_url) as moved:
        assert contents(moved) == contents(team)
    assert [path for path in files_holding(home, "zanzibar") if "/" in path] == []
    with Continuity(home) as back:
        assert contents(back) == ["Local zanzibar."]


@pytest.mark.parametrize("stays_open", [True, False])
def test_an_erasure_reaches_another_machine_at_its_next_catch_up(joined, postgres_url, tmp_path, stays_open):
    first, second = joined("first"), joined("second")
    first.record_turn("s", "user", "The vault code is zanzibar.")
    first.save_handoff("## Decisions\nKeep zanzibar in the vault.")
    assert "zanzibar" in second.restore("vault").text
    second.flush() if stays_open else second.close()
    assert files_holding(tmp_path / "second", "zanzibar")

    first.forget("zanzibar")
    second = second if stays_open else joined("second")
    assert contents(second) == ["The vault code is [forgotten]."]
    assert files_holding(tmp_path / "second", "zanzibar") == []
    assert execute(postgres_url, "SELECT 1 FROM continuity.bodies WHERE content LIKE '%zanzibar%'") == []


def test_what_the_server_keeps_of_an_erased_body_is_as_documented(cluster, joined, postgres_url):
    memory = joined("first")
    memory.record_turns({"session_id": "s", "role": "user", "content": "wombat-code"} for _ in range(5))
    execute(postgres_url, "ANALYZE")
    memory.forget("wombat-code")
    [(database,)] = execute(postgres_url, "SELECT oid FROM pg_database WHERE datname = current_database()")
    table_files = cluster.data / "base" / str(database)
    execute(postgres_url, "CHECKPOINT")
    assert files_holding(table_files, "wombat-code")
    execute(postgres_url, "VACUUM FULL continuity.bodies")
    execute(postgres_url, "CHECKPOINT")
    assert files_holding(table_files, "wombat-code") == []


def test_two_machines_do_not_analyse_a_turn_twice(joined):
    busy, go_on = threading.Event(), threading.Event()

    def slowly(texts):
        if any("number" in text for text in texts):
            busy.set()
            go_on.wait(20)
        return by_words(texts)

    with embeddings_server(slowly) as server:
        first, second = (joined(name, embedder="words", embedder_url=server.url) for name in ("first", "second"))
        texts = [f"Turn number {number}." for number in range(6)]
        first.record_turns({"session_id": "s", "role": "user", "content": text} for text in texts)
        analysts = [threading.Thread(target=memory.analyze) for memory in (first, second)]
        analysts[0].start()
        assert busy.wait(20)
        analysts[1].start()
        analysts[1].join(1)  # time enough to embed them too, if nothing held it back
        second.record_turn("other", "user", "Writing goes on meanwhile.")
        go_on.set()
        for analyst in analysts:
            analyst.join()
        assert sorted(text for each in server.requests for text in each["input"] if "Turn number" in text) == texts
    assert second.status().events["turn_analyzed"] >= len(texts)


def test_a_role_with_only_the_documented_rights_can_work_but_not_drop_the_triggers(joined, machine, postgres_url):
    joined("owner").record_turn("s", "user", "By the owner, zanzibar.")
    execute(
        postgres_url,
        f"""CREATE ROLE member LOGIN PASSWORD '{PASSWORD}';
        GRANT USAGE ON SCHEMA continuity TO member;
        GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA continuity TO member;
        GRANT UPDATE ON continuity.heads TO member;
        GRANT DELETE ON continuity.bodies TO member""",
    )
    url = postgres_url.replace("keeper", "member")
    member = machine("member", log_url=url)
    member.record_turn("s", "user", "By a member.")
    member.forget("zanzibar")
    assert contents(member) == ["By the owner, [forgotten].", "By a member."]
    with pytest.raises(Exception, match="must be owner"):
        execute(url, "DROP TRIGGER events_are_never_changed ON continuity.events")


def test_no_command_shows_or_stores_the_password(cli, cluster, home, postgres_url, monkeypatch):
    monkeypatch.setenv("CONTINUITY_LOG_URL", postgres_url)
    monkeypatch.setenv("CONTINUITY_LOG_LEVEL", "debug")
    runs = [cli("record", stdin='{"session_id": "s", "role": "user", "content": "hello"}')]
    runs += [cli("status", "--json"), cli("export"), cli("backup", "copy")]
    with cluster.away():
        runs.append(cli("status", status=1))
    assert "cannot connect to the log at 127.0.0.1" in runs[-1].stderr
    assert not any(PASSWORD in run.stdout + run.stderr for run in runs)
    assert files_holding(home, PASSWORD) == []
