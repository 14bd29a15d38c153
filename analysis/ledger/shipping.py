"""Judges a command line's commits, resets, tags, pushes, merges, pull requests and releases."""

import re

from continuity.analysis.ledger.findings import Finding, named, quoted, unknown
from continuity.analysis.ledger.kinds import git_command
from continuity.analysis.ledger.outcomes import Outcomes
from continuity.analysis.ledger.paths import is_literal
from continuity.analysis.ledger.programs import operands, option
from continuity.analysis.ledger.shell import Step
from continuity.analysis.ledger.summaries import error_line, failure_line
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.tokens import clip

_COMMIT = lazy_pattern(r"^\[([^\s\]]{1,200})(?: [^\]\n]{1,40})? ([0-9a-f]{7,40})\] (.*)", re.M)
_PUSHED = lazy_pattern(r"^[ +]*(?:[0-9a-f]{7,}\.\.\.?[0-9a-f]{7,}|\* \[new \w+\]) +\S+ +-> (\S+)(.*)", re.M)
_DELETED = lazy_pattern(r"^ *- \[deleted\] +(\S+)$", re.M)
_FETCHED = lazy_pattern(r"^From \S+\n(?: .*\n?)*", re.M)
_REQUEST = lazy_pattern(r"^ *(https?://[\w.:/~%-]{1,200}/(?:pull|merge_requests)/(\d{1,10}))\r?$", re.M)
_CONFLICT = r"^CONFLICT .*|^Automatic merge failed.*|^error: could not (?:apply|revert).*"
# For each tool: what only its success prints, and what only its failure does.
_SIGNS = {
    tool: (lazy_pattern(success, re.M), lazy_pattern(failure, re.M))
    for tool, (success, failure) in {
        "git commit": (_COMMIT.pattern, r"^husky - .* (?:failed|exited).*|^Aborting commit.*|^error: gpg failed.*"),
        "git cherry-pick": (_COMMIT.pattern, _CONFLICT),
        "git revert": (_COMMIT.pattern, _CONFLICT),
        "git push": (
            rf"{_PUSHED.pattern}|{_DELETED.pattern}|^Everything up-to-date",
            r"^ *! \[(?:remote )?rejected\].*|^error: failed to push.*|^fatal: The current branch .* no upstream.*",
        ),
        "git tag": (r"^(?:Deleted|Updated) tag '", r"^fatal: tag '.*' already exists"),
        "git merge": (r"^Merge made by|^Fast-forward$|^Already up.to.date", rf"{_CONFLICT}|^fatal: Not possible.*"),
        "git rebase": (r"Successfully rebased|^Current branch .* is up to date", rf"{_CONFLICT}|^error: cannot reb.*"),
        "gh pr create": (_REQUEST.pattern, r"^a pull request for .* already exists.*|^pull request create failed.*"),
        "gh pr merge": (r"(?i:^✓ .*merged pull request)", r"^X Pull request .* is not mergeable.*"),
        "gh release create": (r"^https?://\S+/releases/tag/\S+$", r"^HTTP 4\d\d.*"),
        "npm publish": (r"^\+ \S+@\d\S*$", r"^npm (?:ERR!|error) .*"),
    }.items()
}  # fmt: skip
_NOTHING = lazy_pattern(r"^(?:nothing (?:added )?to commit|no changes added to commit).*", re.M)
_VALUED = (
    "-m", "--message", "-F", "--file", "-X", "--onto", "-o", "-R", "--repo", "-t", "--title", "--subject", "-b",
    "--body", "--body-file", "-n", "--notes", "--notes-file", "--target", "--match-head-commit", "--strategy",
)  # fmt: skip
_ALSO_VALUED = {"git merge": ("-s",), "git rebase": ("-s", "-x", "--exec"), "git tag": ("-u",)}


def read_signs(outcomes: Outcomes, step: Step) -> None:
    """Settle a command by what only it can have printed."""
    tool = outcomes.purposes[step].tool
    if outcomes.purposes[step].kind == "commit" and _commit_line(outcomes, step):
        outcomes.settle(step, succeeded=True)
    elif tool in _SIGNS and step not in outcomes.succeeded and _peers(outcomes, step) == [step]:
        success, failure = (pattern.search(_own_output(outcomes, step)) for pattern in _SIGNS[tool])
        if failure or (tool == "git commit" and not success and _had_nothing_to_commit(outcomes)):
            outcomes.settle(step, succeeded=False)
        elif success and outcomes.purposes[step].kind != "commit":
            outcomes.saw_running(step)
            if tool != "git push" or outcomes.shows_its_end(step):  # which has a line for each branch
                outcomes.settle(step, succeeded=True)


def shipping_finding(outcomes: Outcomes, step: Step) -> Finding:
    purpose = outcomes.purposes[step]
    valued = [word for word in purpose.arguments if re.fullmatch(r"-[a-z]+m", word)]
    names = operands(purpose.arguments, (*_VALUED, *valued, *_ALSO_VALUED.get(purpose.tool, ())))
    finding = Finding(purpose.kind, None, "", step.folder, purpose.tool, frozenset(names))
    name = f"`{purpose.tool}`" if purpose.kind in ("commit", "pull request") else named(step)
    if step in outcomes.succeeded:
        if purpose.kind == "commit":
            return _committed(outcomes, step, finding._replace(failed=False))
        words = (
            _done(outcomes, step, [clip(one_line(each), 20) for each in names]) if all(map(is_literal, names)) else None
        )
        undoes = _undone(names[0]) if purpose.kind == "reset" else 0
        branches = frozenset(ref for ref, _ in _PUSHED.findall(_own_output(outcomes, step)) if purpose.kind == "push")
        return finding._replace(failed=False, words=words or f"{name} succeeded", undoes=undoes, branches=branches)
    if step not in outcomes.failed:
        return finding._replace(words=f"{name} {unknown(outcomes, step)}")
    if purpose.kind == "commit" and _had_nothing_to_commit(outcomes):
        return finding._replace(kind="command", failed=True, words=f"{name} found nothing to commit")
    sign = _SIGNS[purpose.tool][1].search(outcomes.output) if purpose.tool in _SIGNS else None
    by_hook = any(not each.passed for each in outcomes.summaries) and purpose.kind in ("commit", "push")
    line = (
        failure_line(outcomes.summaries, outcomes.output)
        if by_hook
        else sign[0]
        if sign
        else error_line(outcomes.output)
    )
    if purpose.tool == "gh pr merge" and re.search(r"failed to (?:delete|run git)", outcomes.output):
        return finding._replace(words=f"{name} may have merged, and failed in tidying up{quoted(line)}")
    is_partial = purpose.kind == "push" and _PUSHED.search(_own_output(outcomes, step))
    return finding._replace(failed=True, words=f"{name} failed{' in part' if is_partial else ''}{quoted(line)}")


def _peers(outcomes: Outcomes, step: Step) -> list[Step]:
    """The commands of the line that print alike."""
    kind = outcomes.purposes[step].kind
    pulls = [each for each in outcomes.line.steps if each.program == "git" and git_command(each.words)[0] == "pull"]
    return [each for each, purpose in outcomes.purposes.items() if purpose.kind == kind] + pulls * (kind == "merge")


def _own_output(outcomes: Outcomes, step: Step) -> str:
    return _FETCHED.sub("", outcomes.output) if outcomes.is_heard(step) else ""


def _had_nothing_to_commit(outcomes: Outcomes) -> bool:
    """`git status` says the same after a commit that was made."""
    steps = (step for step in outcomes.line.steps if step.program == "git")
    statuses = [step for step in steps if git_command(step.words) == ("status", [])]
    return len(_NOTHING.findall(outcomes.output)) > len(statuses) and not _COMMIT.search(outcomes.output)


def _subject(step: Step) -> str:
    flags = [word for word in step.words if re.fullmatch(r"-[a-z]*m", word)]
    message = (option(step.words, "--message", *flags) or "").strip().partition("\n")[0]
    return "" if "$" in message else message


def _commit_line(outcomes: Outcomes, step: Step) -> tuple[str, str, str] | None:
    """The branch, the hash and the subject that git printed for this command."""
    made: list[tuple[str, str, str]] = _COMMIT.findall(outcomes.output)
    peers, subject = _peers(outcomes, step), _subject(step)
    if len(made) == len(peers) and outcomes.is_heard(step):
        return made[peers.index(step)]
    if same := [each for each in made if subject and each[2].strip() == subject]:
        return same[-1]
    return made[-1] if made and len(peers) == 1 and outcomes.is_heard(step) else None


def _committed(outcomes: Outcomes, step: Step, finding: Finding) -> Finding:
    branch, commit, subject = _commit_line(outcomes, step) or ("", "", _subject(step))
    finding = finding._replace(branches=frozenset(filter(None, [branch])))
    if subject and not commit:  # a quiet commit is often followed by a look at the log
        logged = re.search(rf"(?m)^([0-9a-f]{{7,40}}) (?:\(.*\) )?{re.escape(subject)}$", outcomes.output)
        commit = logged[1] if logged else ""
    amends = "--amend" in step.words
    if not commit and finding.tool != "git commit":
        return finding._replace(words=f"{named(step)} succeeded")
    words = f"{'Amended a commit' + ', now' * bool(commit) if amends else 'Committed'} {commit[:7]}".strip()
    return finding._replace(words=words + quoted(subject, " "), commit=commit[:7] or None, undoes=int(amends))


def _undone(target: str) -> int:
    steps = re.fullmatch(r"(?:HEAD|@)(?:~(\d{1,4})|([~^]+))", target)
    return int(steps[1] or len(steps[2])) if steps else 0


def _done(outcomes: Outcomes, step: Step, names: list[str]) -> str | None:
    """What a command that succeeded did, where more can be said than that."""
    purpose = outcomes.purposes[step]
    flags, first = set(purpose.arguments), " ".join(names[:1])
    output = _own_output(outcomes, step) if _peers(outcomes, step) == [step] else ""
    match purpose.tool:
        case "git push":
            return _pushed(step, output)
        case "git tag":
            return f"Deleted the local tag {', '.join(names)}" if flags & {"-d", "--delete"} else f"Tagged {first}"
        case "git merge" | "git rebase" if "--abort" in flags:
            return f"Aborted a {purpose.tool.removeprefix('git ')}"
        case "git merge" | "git rebase" if re.search(r"(?m)^(?:Already|Current branch .* is) up.to.date", output):
            return f"{named(step)} changed nothing: already up to date"
        case "git merge" if names and not flags & {"--squash", "--no-commit"}:
            return f"Merged {', '.join(names)}"
        case "git rebase" if "Successfully rebased" in output:
            onto = option(purpose.arguments, "--onto") or first
            return (
                f"Rebased onto {clip(onto, 20)}"
                if onto and not flags & {"-i", "--interactive"}
                else "Finished a rebase"
            )
        case "git rebase" if "Stopped at" in outcomes.output:
            return f"{named(step)} stopped for an edit"
        case "gh pr create" | "glab mr create":
            return _opened(purpose.arguments, output)
        case "gh pr merge" if "--auto" in flags or "merge queue" in outcomes.output:
            return f"{named(step)} was accepted, and may merge only later"
        case "gh pr merge" if _SIGNS["gh pr merge"][0].search(output):  # else a merge queue may have taken it unsaid
            return f"Merged pull request {'#' * first.isdigit()}{first}".strip()
        case "gh release create" if names:
            return f"Drafted release {first}" if flags & {"--draft", "-d"} else f"Released {first}"
    return None


def _opened(arguments: tuple[str, ...], output: str) -> str:
    """Of several addresses, none can be told to be the new one's."""
    shown = dict(_REQUEST.findall(output))
    url, number = shown.popitem() if len(shown) == 1 else ("", "")
    title = option(arguments, "--title", "-t") or ""
    name = f"{'draft ' * bool({'--draft', '-d'}.intersection(arguments))}pull request{number and f' #{number}'}"
    return f"Opened {name}{url and f' ({url})'}{'' if '$' in title else quoted(title, ' ')}"


def _pushed(step: Step, output: str) -> str | None:
    if pushed := _PUSHED.findall(output):
        refs = clip(", ".join(dict.fromkeys(ref for ref, _ in pushed)), 30)
        remote = [name for name in operands(git_command(step.words)[1], _VALUED)[:1] if re.fullmatch(r"[\w-]+", name)]
        verb = "Force-pushed" if all("forced" in rest for _, rest in pushed) else "Pushed"
        return " to ".join((f"{verb} {refs}", *remote))
    if deleted := _DELETED.findall(output):
        return f"Deleted {clip(', '.join(deleted), 30)} on the remote"
    return f"{named(step)} had nothing to push" if "Everything up-to-date" in output else None
