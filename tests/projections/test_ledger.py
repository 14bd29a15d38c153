"""The ledger says of each check, commit and release what was seen, and no more."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from continuity.analysis.ledger.findings import Finding
from continuity.analysis.ledger.outcomes import Ending
from continuity.analysis.ledger.reading import read_command
from continuity.projections.derived.ledger import ledger_of
from continuity.projections.tables.turns import MAIN_THREAD, turns_where
from tests.sources.histories import DIRECTORY, ClaudeSession, codex_call, codex_message, codex_rollout, write

MADE = "[main 1a2b3c4] Mend the gauge\n 1 file changed"
COMMITTED = 'Committed 1a2b3c4 "Mend the gauge"'
COMMIT = "git commit -m 'Mend the gauge'"
PUSHED = "To example.invalid:sea/tides.git\n   0f0f0f0..1a2b3c4  main -> main"
REJECTED = "To example.invalid:sea/tides.git\n ! [rejected] main -> main (fetch first)"
REQUEST = "https://example.invalid/sea/tides/pull/9"
GO_OK = "ok  \tsea/tides\t0.2s"


def read(memory, as_of=None):
    def query(scope):
        return ledger_of(scope.view, turns_where(scope.view, MAIN_THREAD), DIRECTORY)

    return memory._store.ask(query, as_of)


def words(entries):
    return [entry.line.words for entry in entries]


def run(command, output="", status=0):
    return "Bash", {"command": command}, f"Exit code {status}\n{output}" if status else output, bool(status)


def edit(path):
    return "Edit", {"file_path": path}, "Done", False


def play(session, calls):
    for name, arguments, output, failed in calls:
        session.call(name, arguments, call_id := f"call-{session.clock}")
        session.result(output, call_id, failed)
    return session


@pytest.fixture
def after(memory, tmp_path):
    def ledger(*calls, **setting):
        session = ClaudeSession(**setting)
        session.user("Mend the gauge")
        memory.import_paths(play(session, calls).save(tmp_path))
        return read(memory)

    return ledger


@pytest.fixture
def after_codex(memory, tmp_path):
    def ledger(*calls):
        items = [item for number, call in enumerate(calls) for item in codex_call(*call, call_id=f"c{number}")]
        memory.import_paths(write(tmp_path / "rollout.jsonl", codex_rollout([codex_message("user", "Go"), *items])))
        return read(memory)

    return ledger


def process(state, output=""):
    return f"Chunk ID: 1\nWall time: 1.0 seconds\nProcess {state}\nOutput:\n{output}"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (run("uv run pytest -q", "== 7 passed in 0.1s =="), ['`uv run pytest -q` passed: "7 passed in 0.1s"']),
        (run("CI=1 timeout 90 npx tsc --noEmit"), ["`timeout 90 npx tsc --noEmit` passed"]),
        (run("pnpm --filter web test:unit"), ["`pnpm --filter web test:unit` passed"]),
        (run("./gradlew testDebug"), ["`./gradlew testDebug` passed"]),
        (run("docker compose exec web rspec"), ["`docker compose exec web rspec` passed"]),
        (run("bash -c 'make lint'"), ["`make lint` passed"]),
        (run("jest", "Tests: 8 passed, 2 failed", 1), ['`jest` failed: "Tests: 8 passed, 2 failed"']),
        (run("pytest -k passed", "", 1), ["A command failed: `pytest -k passed` failed"]),
        (run("go test -run Nope", f"{GO_OK} [no tests to run]"), ["`go test -run Nope` ran no tests"]),
        # A status that is not the check's own.
        (run("npm test 2>&1 | tail -3", "Done."), ["`npm test` ran; outcome unknown"]),
        (run("npm test || true"), ["`npm test` ran; outcome unknown"]),
        (run("npm test; echo done", "done"), ["`npm test` ran; outcome unknown"]),
        (run("npm test | grep boom", "", 1), ["`npm test` ran; outcome unknown"]),
        (run("mypy . && grep -c x notes.txt"), ["`mypy .` ran; outcome unknown"]),
        (run("if mypy .; then date; fi"), ["`mypy .` may not have run; outcome unknown"]),
        (run("! mypy ."), ["`mypy .` may not have run; outcome unknown"]),
        (run("test -f x || exit 0; mypy ."), ["`mypy .` may not have run; outcome unknown"]),
        (run("mypy . &"), ["`mypy .` has no result in the record; outcome unknown"]),
        (run("set -o pipefail; mypy . | tail"), ["`mypy .` passed"]),
        (run("set -e\nmypy .\neslint .\ndate"), ["`mypy .` passed", "`eslint .` passed"]),
        (run('tsc; echo "status $?"', "status 0"), ["`tsc` passed"]),
        (run('tsc | tail; echo "status $?"', "status 0"), ["`tsc` ran; outcome unknown"]),
        (run("tsc && echo fine || echo broken", "fine"), ["`tsc` passed"]),
        (run("tsc && echo fine || echo broken", "broken"), ["`tsc` ran; outcome unknown"]),
        # Summary lines.
        (run("pytest | tail -1", "1 failed, 4 passed in 2s"), ['`pytest` failed: "1 failed, 4 passed in 2s"']),
        (run("pytest | grep pass", "4 passed in 2s"), ['`pytest` passed: "4 passed in 2s"']),
        (run("mocha | grep passing", "4 passing (2s)"), ["`mocha` ran; outcome unknown"]),
        (run("go vet 2>&1 | head", "a.go:1:2: undefined: x"), ['`go vet` failed: "a.go:1:2: undefined: x"']),
        (run("go test ./... | tail", GO_OK), ["`go test ./...` passed"]),
        (run("go test ./... | head -1", GO_OK), ["`go test ./...` ran; outcome unknown"]),
        (run("go test | cat", f"{GO_OK}\n[90 lines truncated]"), ["`go test` ran; outcome unknown"]),
        (run("make check | tail", "All checks passed!"), ["`make check` ran; outcome unknown"]),
        (run("pytest | tail -1; cat old.log", "4 passed in 2s"), ["`pytest` ran; outcome unknown"]),
        (run("pytest > new.log; tail new.log", "4 passed in 2s"), ['`pytest` passed: "4 passed in 2s"']),
        (
            run("pytest | tail", "FAIL Required test coverage of 90% not reached\n4 passed in 2s"),
            ['`pytest` failed: "FAIL Required test coverage of 90% not reached"'],
        ),
        (
            run("pytest a | tail; pytest b | tail", "4 passed in 2s"),
            ["`pytest a` ran; outcome unknown", "`pytest b` ran; outcome unknown"],
        ),
        # Chains.
        (run("ruff check && pytest", "Found 2 errors.", 1), ['`ruff check` failed: "Found 2 errors."']),
        (
            run("ruff check && pytest 2>&1", "2 failed in 1s", 1),
            ["`ruff check` passed", '`pytest` failed: "2 failed in 1s"'],
        ),
        (run("make lint && make test", "boom", 2), ['One of `make lint`, `make test` failed: "boom"']),
        (
            run("mypy . && pytest 2>&1 | tail -1"),
            ["`mypy .` passed", "`pytest` ran; outcome unknown"],
        ),
        (run("pytest && git push", "2 failed in 1s", 1), ['`pytest` failed: "2 failed in 1s"']),
        (run("tsc && git push", "boom", 1), ['One of `tsc`, `git push` failed: "boom"']),
        (run("cd nowhere && pytest", "bash: cd: nowhere: No such file or directory", 1), []),
        # Words that another command may have printed.
        (
            run("gofmt -w a.go && go test", "a.go:1:2: expected ';'", 2),
            ["One of `gofmt -w a.go`, `go test` failed: \"a.go:1:2: expected ';'\""],
        ),
        (run("gofmt -w a.go && go test", "--- FAIL: TestEbb", 1), ['`go test` failed: "--- FAIL: TestEbb"']),
        (
            run("npm ci && npm test", "npm error code EUSAGE", 1),
            ['One of `npm ci`, `npm test` failed: "npm error code EUSAGE"'],
        ),
        (run("./all.sh && pytest", "2 failed in 1s", 1), ['One of `./all.sh`, `pytest` failed: "2 failed in 1s"']),
        (run("./all.sh; pytest | tail -1", "4 passed in 2s\nKilled"), ["`pytest` ran; outcome unknown"]),
        (
            run("pytest", "FAIL Coverage too low\n4 passed in 2s"),
            ['`pytest` reported success, but showed a failure: "FAIL Coverage too low"; outcome unknown'],
        ),
        # Cut short.
        (run("pytest", "Command timed out after 2m", 143), ["`pytest` timed out; outcome unknown"]),
        (run("pytest", "[Request interrupted by user]", 137), ["`pytest` was stopped; outcome unknown"]),
        # Only mentioned, or only asked about.
        (run("cat > notes.md <<'END'\nnpm test\ngit push\nEND"), []),
        (run("cat > notes.md <<'END'\n" + "npm test && git push\n" * 400 + "END"), []),
        (run("pnpm pnpm"), []),
        (run("echo 'lint; npm test' # && pytest"), []),
        (run('rg "x|pytest" && git log --grep "git commit"', MADE), []),
        (run("pytest --help; tsc -v; git push --dry-run; git push -n; npm publish --dry-run; make -n test"), []),
        (run("git tag; git tag -l 'v*'; git tag --contains abc; git reset notes.md; npm ci; npm run test:watch"), []),
        # Git and its hosts.
        (run(f"git add . && {COMMIT} && git push", f"{MADE}\n{PUSHED}"), [COMMITTED, "Pushed main"]),
        (
            run(f"{COMMIT} && git push", f"{MADE}\n{REJECTED}", 1),
            [COMMITTED, '`git push` failed: "! [rejected] main -> main (fetch first)"'],
        ),
        (run("git push 2>&1 | tail", REJECTED), ['`git push` failed: "! [rejected] main -> main (fetch first)"']),
        (run("git fetch; git push | tail", PUSHED.replace("To", "From")), ["`git push` ran; outcome unknown"]),
        (run("git push", "Everything up-to-date"), ["`git push` had nothing to push"]),
        (run("git commit -qm 'Mend the gauge' && git log --oneline", "1a2b3c4 Mend the gauge"), [COMMITTED]),
        (run(f"{COMMIT}; git status", f"{MADE}\nnothing to commit, working tree clean"), [COMMITTED]),
        (run(f"{COMMIT}; git log --oneline", "nothing to commit\n1a2b3c4 Mend the gauge"), []),
        (
            run(f"{COMMIT} | tail", "husky - pre-commit script failed (code 1)"),
            ['`git commit` failed: "husky - pre-commit script failed (code 1)"'],
        ),
        (run(f"git add out && {COMMIT}", "The following paths are ignored by one of your .gitignore files:", 1), []),
        (run(f"git -C ../charts {COMMIT[4:]}", MADE), [f"{COMMITTED} (in ../charts)"]),
        (run("git tag -am 'First light' v1.0"), ["Tagged v1.0"]),
        (run("git tag -d v1.0"), ["Deleted the local tag v1.0"]),
        (run("git merge neap", "Already up to date."), ["`git merge neap` changed nothing: already up to date"]),
        (run("git merge neap | tail", "CONFLICT (content): x"), ['`git merge neap` failed: "CONFLICT (content): x"']),
        (run("git merge --no-commit neap"), ["`git merge --no-commit neap` succeeded"]),
        (run("gh pr create -t Gauge", REQUEST), [f'Opened pull request #9 ({REQUEST}) "Gauge"']),
        (run("gh pr create -d | tail", f"Warning: 1 change\n{REQUEST}"), [f"Opened draft pull request #9 ({REQUEST})"]),
        (run("gh pr create --fill", f"{REQUEST}\n{REQUEST}1"), ["Opened pull request"]),
        (run("gh pr merge 9 --auto"), ["`gh pr merge 9 --auto` was accepted, and may merge only later"]),
        (run("gh pr merge 9", "✓ Squashed and merged pull request #9"), ["Merged pull request #9"]),
        (run("gh release create v1.0 --draft"), ["Drafted release v1.0"]),
        (run("cargo publish", "error: no token found", 101), ['`cargo publish` failed: "error: no token found"']),
        (run("gh pr checks 9", "unit\tpass\t1s\nlint\tfail\t2s", 1), ['CI of pull request #9 failed: "lint"']),
        (run("gh pr checks", "unit\tpass\t1s\nlint\tpending\t0", 8), ["CI: outcome unknown (1 pending, 1 passed)"]),
        (run("gh pr checks | head -1", "unit\tpass\t1s"), ["CI: outcome unknown (1 passed, of those shown)"]),
        (run("gh pr checks --watch", "unit\tpending\t0\n\nunit\tpass\t9s"), ["CI passed"]),
        (run("gh run watch 4", "Run Tides (4) completed with 'failure'"), ['CI run 4 failed: "Tides"']),
    ],
    ids=lambda value: value[1]["command"][:50] if isinstance(value, tuple) else "",
)
def test_a_line_claims_only_what_was_seen(after, call, expected):
    assert words(after(call).entries) == expected


def test_edits_are_told_where_they_followed_and_never_denied(after):
    ledger = after(
        run("mypy ."),
        run("sed -i '' 's/a/b/' gauge.py && cat > /tmp/try.py <<END\nx\nEND"),
        run("pytest"),
        run("ruff format ."),
        run("eslint ."),
        edit("/tmp/scratch.txt"),
    )
    assert words(ledger.standing) == [
        "`mypy .` passed; edits followed",
        "`pytest` passed; edits may have followed",
        "`eslint .` passed",
    ]
    assert list(ledger.files) == ["gauge.py"]


def test_files_go_by_last_edit_and_are_relative_to_the_project(after):
    calls = [edit(f"{DIRECTORY}/a.py"), edit(f"{DIRECTORY}/src/b.py"), edit("/elsewhere/plan.md"), run(COMMIT, MADE)]
    ledger = after(*calls, run("cd src && echo x >> ../a.py"), ("Edit", {"file_path": "c.py"}, "No match", True))
    assert (list(ledger.files), ledger.uncommitted) == (["src/b.py", "a.py"], ["a.py"])
    assert words(ledger.standing) == [f"{COMMITTED}; edits followed"]


def test_files_are_relative_to_the_root_of_a_repository_that_was_entered_below_it(after, tmp_path):
    (below := tmp_path / "tides" / "web").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", below.parent], check=True)
    subprocess.run(["git", "-C", below, "remote", "add", "origin", "https://example.invalid/sea/tides"], check=True)
    ledger = after(edit(f"{below}/page.ts"), edit(f"{below.parent}/README.md"), directory=below)
    assert list(ledger.files) == ["web/page.ts", "README.md"]


def test_a_subagents_edits_and_checks_count(after, memory, tmp_path):
    after(run("pytest"))
    subagent = ClaudeSession(start=10, isSidechain=True, agentId="a1")
    subagent.user("Tidy up")
    memory.import_paths(play(subagent, [edit(f"{DIRECTORY}/a.py"), run("mypy .")]).save(tmp_path, "agent-a1.jsonl"))
    assert words(read(memory).standing) == ["`pytest` passed; edits followed", "`mypy .` passed (by a subagent)"]


def test_a_failure_stands_until_a_run_covers_as_much(after):
    failing = [run("pytest tests/a.py", "", 1), run("mypy src/a.py", "", 1), run("git push", REJECTED, 1)]
    ledger = after(*failing, run("pytest tests/b.py"), run("mypy src"), run("git push", PUSHED))
    assert words(ledger.standing) == [
        "`pytest tests/a.py` failed",
        "`pytest tests/b.py` passed",
        "`mypy src` passed",
        "Pushed main",
    ]


def test_a_commit_that_was_amended_or_reset_no_longer_stands(after):
    ledger = after(
        run(COMMIT, MADE),
        run("git commit --amend --no-edit", "[main 2222222] Mend the gauge"),
        edit(f"{DIRECTORY}/a.py"),
        run("git commit -am Oops", "[main 3333333] Oops"),
        run("git reset --soft HEAD~1"),
    )
    assert [entry.commit for entry in ledger.standing] == ["2222222", None]
    assert [line.partition("; ")[2] for line in words(ledger.entries)][::2] == ["an amend followed", "a reset followed"]
    assert ledger.uncommitted == ["a.py"]


def test_a_commit_on_another_branch_is_not_said_to_follow_a_push(after):
    ledger = after(run("git push", PUSHED), run("gh pr create"), run("git commit -m Other", "[neap 3333333] Other"))
    assert words(ledger.entries)[:2] == ["Pushed main", "Opened pull request"]


def test_a_reset_on_another_branch_leaves_a_commit_standing(after):
    ledger = after(run(COMMIT, MADE), run("git commit -m Oops", "[neap 3333333] Oops"), run("git reset --hard HEAD~2"))
    assert words(ledger.standing) == [COMMITTED, "`git reset --hard HEAD~2` succeeded"]


def test_other_failures_are_kept_until_they_are_made_good(after):
    blocked = "Bash", {"command": "npm test"}, "Permission to use Bash has been denied.", True
    ledger = after(
        run("./survey.sh north", "error: no chart", 2),
        run("./survey.sh south", "error: no chart", 2),
        run("ls charts", "No such file", 1),
        run("./survey.sh north --force"),
        blocked,
    )
    assert words(ledger.failures) == [
        '`./survey.sh south` failed: "error: no chart"',
        "`npm test` was refused, and did not run",
    ]
    assert ledger.entries == []


def test_a_polled_check_ends_with_its_poll_and_was_running_before(after_codex, memory):
    ledger = after_codex(
        ("exec_command", {"cmd": "npm test", "workdir": f"{DIRECTORY}/web"}, process("running with session ID 7")),
        ("write_stdin", {"session_id": 7}, process("exited with code 1", "Tests  2 failed | 5 passed (7)")),
    )
    (entry,) = ledger.standing
    assert entry.line.words == '`npm test` failed: "Tests 2 failed | 5 passed (7)" (in web)'
    assert (entry.failed, ledger.background) == (True, [])
    earlier = read(memory, as_of="2025-03-03T09:00:03.5Z")
    assert (earlier.standing, words(earlier.background)) == ([], ["`npm test` (in web)"])


def test_a_check_that_was_sent_ctrl_c_has_not_failed(after_codex):
    ledger = after_codex(
        ("exec_command", {"cmd": "npm test"}, process("running with session ID 7")),
        ("write_stdin", {"session_id": 7, "chars": "\x03"}, process("exited with code 1")),
    )
    assert words(ledger.entries) == ["`npm test` was stopped; outcome unknown"]


def test_the_plan_is_the_last_one_written(after):
    def todos(*steps):
        return "TodoWrite", {"todos": [{"content": text, "status": status} for text, status in steps]}, "Done", False

    ledger = after(todos(("Sound", "pending")), todos(("Sound", "completed"), ("Chart", "in_progress")), run("ls"))
    assert ledger.plan == [("Sound", "done"), ("Chart", "in progress")]
    assert "Chart" in ledger.planned_in.tools_json


PIECES = [
    "pytest", "git commit -m x", "git push", "git tag", "git reset --hard", "gh pr checks", "make", "cd", "set",
    "sed -i", "echo $?", "bash -c", "exit", "&&", "||", "|", ";", "&", "\n", "(", ")", "{", "}", "<<E", "E", "'",
    '"', "$(", ">", "2>&1", "if", "then", "fi", "!", "\\", "é", "''", "-",
]  # fmt: skip


@settings(max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from([None, True]))
def test_no_command_line_passes_a_check_without_a_sign_of_success(pieces, failed):
    told = [each for each in read_command(" ".join(pieces), "/a", Ending("", failed)) if isinstance(each, Finding)]
    # Only a later command's failure can show that an earlier one succeeded.
    assert not [each for each in told if each.kind == "check" and each.failed is False and "&&" not in pieces]
