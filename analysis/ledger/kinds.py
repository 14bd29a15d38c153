"""Tells what a command is for: a check, a step in version control, a release, or none of them."""

import re
from typing import NamedTuple

from continuity.analysis.ledger.programs import operands
from continuity.analysis.text.patterns import lazy_pattern


class Purpose(NamedTuple):
    kind: str  # check, ci, commit, reset, push, tag, merge, pull request or release
    tool: str  # the words that name it, such as `go test` or `git rebase`
    family: str = ""  # of a check: test, types, lint, build, or any where it may run several
    arguments: tuple[str, ...] = ()


def _table(**families: str) -> dict[str, str]:
    return {name.strip(): family for family, names in families.items() for name in names.split(",")}


_TOOLS = _table(
    test="""pytest, py.test, unittest, nose2, jest, vitest, mocha, ava, jasmine, karma start, playwright test,
        cypress run, rspec, rails test, phpunit, pest, artisan test, ctest, bats, gotestsum, ginkgo, go test,
        cargo test, cargo nextest, deno test, bun test, dotnet test, swift test, mix test, dart test, flutter test,
        zig test, stack test, cabal test, meson test, bazel test, ng test, forge test, hatch test, dune test,
        dune runtest, lein test, manage.py test, busted, prove""",
    types="""tsc, tsgo, vue-tsc, svelte-check, mypy, pyright, basedpyright, ty check, pyrefly check, deno check,
        astro check""",
    lint="""ruff check, flake8, pylint, bandit, lint-imports, eslint, oxlint, stylelint, biome check, biome lint,
        biome ci, knip, golangci-lint run, staticcheck, govulncheck, go vet, cargo clippy, rubocop, standardrb, phpstan,
        psalm, phpcs, shellcheck, hadolint, actionlint, yamllint, markdownlint, markdownlint-cli2, swiftlint, ktlint,
        detekt, clang-tidy, deno lint, mix credo, mix dialyzer, dart analyze, flutter analyze, next lint, ng lint,
        terraform validate, tflint, helm lint, buf lint, goreleaser check""",
    build="""go build, cargo build, cargo check, dotnet build, swift build, zig build, mix compile, stack build,
        cabal build, bazel build, dune build, flutter build, docker build, vite build, next build, astro build,
        nuxt build, ng build, forge build, nix build, uv build, poetry build, hatch build, mkdocs build, sphinx-build,
        meson compile, ninja, msbuild""",
    any="tox, nox, pre-commit run, prek run, xcodebuild",
    release="""cargo publish, poetry publish, uv publish, hatch publish, flit publish, twine upload, gem push,
        docker push, helm push, goreleaser release, semantic-release, changeset publish, lerna publish, vsce publish,
        deno publish, jsr publish, mix hex.publish, dotnet nuget push, dart pub publish, gh release create,
        glab release create, wrangler deploy, fly deploy, flyctl deploy""",
    ci="gh pr checks, gh run watch, gh run view, gh pr view",
    merge="gh pr merge, glab mr merge",
    request="gh pr create, glab mr create",
)
FORMATTERS = frozenset({
    "prettier", "oxfmt", "black", "isort", "ruff format", "cargo fmt", "rustfmt", "gofmt", "gofumpt", "goimports",
    "go fmt", "biome format", "deno fmt", "dotnet format", "mix format", "dart format", "terraform fmt", "clang-format",
})  # fmt: skip
RUNNERS = frozenset({
    "npm", "pnpm", "yarn", "bun", "deno", "make", "gmake", "just", "task", "mise", "rake", "mvn", "mvnw", "gradle",
    "gradlew", "sbt", "turbo", "nx", "lerna", "composer", "poe", "invoke", "mage", "hatch",
})  # fmt: skip
_TAKE_SEVERAL = ("make", "gmake", "rake", "mvn", "mvnw", "gradle", "gradlew", "sbt", "turbo")
_RUNNER_OPTIONS = ("--filter", "-F", "-C", "--dir", "--cwd", "--prefix", "--workspace", "workspace", "-f", "-pl", "-x")
_TASKS = _table(
    test="test, tests, spec, e2e, coverage",
    types="typecheck, types, tsc, mypy, pyright",
    lint="lint, vet, clippy, eslint",
    build="build, compile, assemble",
    any="check, checks, verify, validate",
    release="publish, release, deploy",
)
# A task with one of these in its name prepares, serves or mends, and gives no verdict.
_NO_VERDICT = {
    "watch", "dev", "serve", "ui", "setup", "install", "clean", "update", "generate", "gen", "dry", "list", "data",
    "fixtures", "db", "seed", "report", "help", "deps",
}  # fmt: skip
_ONLY_SHOWS = {
    "--help", "--version", "--dry-run", "--dryrun", "--just-print", "--collect-only", "--co", "--list", "-list",
    "--listTests", "--list-tests", "--showConfig", "--print-config", "--init", "--snapshot",
    "--fixtures", "--markers", "--no-run", "--show-settings", "--web", "-h",
}  # fmt: skip
_GIT = _table(commit="commit, cherry-pick, revert", push="push", tag="tag", merge="merge, rebase", reset="reset")
_TAG_QUERY = lazy_pattern(r"-[lv]$|-n\d*$|--(?:contains|no-contains|points-at|merged|no-merged|sort|format|verify)")
_SCRIPT = lazy_pattern(r"(?:run[-_])?(tests?|lint|check|build|verify)\.(?:sh|ps1)")


def purpose_of(words: list[str]) -> Purpose | None:
    flags = {word.partition("=")[0] for word in words if not word.endswith("=false")}
    if not words or flags & _ONLY_SHOWS or (flags & {"--watch", "--watchAll"} and words[0] != "gh"):
        return None
    if words[0] == "git":
        return _git(*git_command(words))
    if words[0] in ("python", "bash", "sh") and len(words) > 1 and "." in words[1]:
        words = [words[1].rpartition("/")[2], *words[2:]]
    plain = [word for word in words if not word.startswith("+")]  # as in `cargo +nightly test`
    for length in (3, 2, 1):
        tool, arguments = " ".join(plain[:length]), tuple(plain[length:])
        if tool in _TOOLS:
            return None if _gives_no_verdict(tool, arguments) else _purpose(_TOOLS[tool], tool, arguments)
        if tool in FORMATTERS and only_checks(words):
            return Purpose("check", tool, "lint", arguments)
    if words[0] in RUNNERS:
        return _task(words)
    if script := _SCRIPT.fullmatch(words[0]):
        return _purpose(_TASKS[script[1]], words[0], tuple(words[1:]))
    if words[0] in ("node", "tsx") and "--test" in words:
        return Purpose("check", "node --test", "test", tuple(operands(words[1:])))
    return Purpose("check", "cmake --build", "build") if words[:2] == ["cmake", "--build"] else None


def only_checks(words: list[str]) -> bool:
    """Whether a formatter is told to fail instead of writing."""
    return not {"--check", "-check", "--check-only", "--check-formatted", "--verify-no-changes"}.isdisjoint(words)


def git_command(words: list[str]) -> tuple[str, list[str]]:
    """Git's subcommand and what follows it."""
    rest = words[1:]
    while rest and rest[0].startswith("-"):
        rest = rest[2 if rest[0] in ("-C", "-c", "--git-dir", "--work-tree") else 1 :]
    return (rest[0], rest[1:]) if rest else ("", [])


def tasks_of(words: list[str]) -> list[str]:
    """What a task runner is asked to run."""
    own = words[1 : words.index("--")] if "--" in words else words[1:]
    skipped = ("run", "run-script", "run-many", "workspace", "task", "affected")
    valued = (*_RUNNER_OPTIONS, "-w") if words[0] == "npm" else _RUNNER_OPTIONS
    names = [name for name in operands(own, valued) if name not in skipped and "=" not in name and not name.isdigit()]
    return names if words[0] in _TAKE_SEVERAL else names[:1]


def parts_of(task: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", task).lower().replace("type-check", "types"))


def _gives_no_verdict(tool: str, arguments: tuple[str, ...]) -> bool:
    asks_version = arguments == ("-V",) or (
        arguments == ("-v",) and tool in ("tsc", "eslint", "jest", "vitest", "rspec")
    )
    lists = tool in ("tox", "nox") and "-l" in arguments
    return asks_version or lists or arguments[:1] in (("help",), ("version",), ("list",), ("watch",), ("init",))


def _purpose(family: str, tool: str, arguments: tuple[str, ...]) -> Purpose:
    if family in ("release", "ci", "merge", "request"):
        return Purpose("pull request" if family == "request" else family, tool, "", arguments)
    return Purpose("check", tool, family, arguments)


def _task(words: list[str]) -> Purpose | None:
    runner, tasks = words[0], tasks_of(words)
    if runner in ("make", "gmake", "just") and not {"-n", "-q", "-l"}.isdisjoint(words):
        return None
    if runner in ("pnpm", "yarn", "bun", "npm") and tasks:
        rest = words[words.index(tasks[0], 1) + (tasks[0] == "exec") :]
        if (runner != "npm" or tasks[0] == "exec") and RUNNERS.isdisjoint(rest[:1]) and (tool := purpose_of(rest)):
            return tool
    families = [family for task in tasks if (family := _family_of(runner, task))]
    if not families:
        return (
            Purpose("check", runner, "build", tuple(words[1:])) if runner == "make" and tasks in ([], ["all"]) else None
        )
    family = "release" if "release" in families else families[0] if len(set(families)) == 1 else "any"
    arguments = tuple(word for word in words[1:] if word not in (*tasks, "run", "--"))
    return _purpose(family, " ".join((runner, *tasks)), arguments)


def _family_of(runner: str, task: str) -> str | None:
    parts = parts_of(task)
    if runner in ("mvn", "mvnw") and task in ("package", "install"):
        return "any"
    if task == "ci":
        return None if runner in ("npm", "pnpm", "yarn", "bun") else "any"
    if not _NO_VERDICT.isdisjoint(parts):
        return None
    families = [_TASKS[part] for part in parts if part in _TASKS]
    if families == ["release"]:  # but not `release-notes`
        return "release" if parts[0] in _TASKS and not {"notes", "prepare", "snapshot"} & set(parts) else None
    if not {"format", "fmt", "prettier"}.isdisjoint(parts):
        return "lint" if families else None
    return next((family for family in families if family != "release"), None)


def _git(name: str, arguments: list[str]) -> Purpose | None:
    flags = set(arguments)
    if name not in _GIT or flags & {"--quit", "--edit-todo", "--show-current-patch"}:
        return None
    if _GIT[name] == "commit" and flags & {"--no-commit", "--abort", "--short", "--porcelain"}:
        return None
    if name in ("push", "cherry-pick", "revert") and any(re.fullmatch(r"-[a-z]*n[a-z]*", flag) for flag in flags):
        return None
    if name == "tag" and (not operands(arguments) or any(map(_TAG_QUERY.match, arguments))):
        return None
    if name == "reset":
        target = operands(arguments)
        has_mode = flags & {"--hard", "--soft", "--mixed", "--keep"}
        if "--" in flags or len(target) != 1 or target == ["HEAD"]:
            return None
        if not has_mode and not re.fullmatch(r"(?:HEAD|@)[~^@].*|origin/.*|[0-9a-f]{7,40}", target[0]):
            return None
    return Purpose(_GIT[name], f"git {name}", "", tuple(arguments))
