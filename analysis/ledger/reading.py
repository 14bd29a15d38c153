"""Reads a command line and its ending into findings and edits, in the order of its commands."""

from collections.abc import Iterator

from continuity.analysis.ledger import checks, shipping
from continuity.analysis.ledger.ci import ci_finding
from continuity.analysis.ledger.edits import Edit, edits_by
from continuity.analysis.ledger.findings import Finding, named, one_failed, quoted
from continuity.analysis.ledger.kinds import git_command, purpose_of
from continuity.analysis.ledger.outcomes import GIT_READERS, READERS, Ending, Outcomes
from continuity.analysis.ledger.paths import joined
from continuity.analysis.ledger.programs import operands, option
from continuity.analysis.ledger.shell import CommandLine, Step, parse
from continuity.analysis.ledger.summaries import error_line
from continuity.analysis.text.patterns import lazy_pattern

_PLUMBING = frozenset(
    {"", "cd", "pushd", "popd", "true", "echo", "printf", "set", "sleep", "pwd", "tee", "exit", "source"}
)
_GIT_QUERIES = (*GIT_READERS, "log", "status", "rev-parse", "ls-files", "merge-base", "check-ignore", "show-ref")


_CD_FAILED = lazy_pattern(r"(?:.*\d\n)?(.{0,40}\bcd:.*)(?:\s+.{0,30}code \d+)?\s*")


def read_command(command: str, folder: str, ending: Ending) -> Iterator[Finding | Edit]:
    line = _parsed(command, folder)
    if not line.steps:
        return
    # The `cd` before a command is kept apart from it, as its folder.
    if ending.failed and (cd := _CD_FAILED.fullmatch(ending.output)) and all(s.program != "cd" for s in line.steps):
        if main := main_command(command, folder):
            yield main._replace(failed=True, words=f"{main.words} did not run{quoted(cd[1])}")
        return
    outcomes = Outcomes(line, ending)
    for step, purpose in outcomes.purposes.items():
        if purpose.kind not in ("check", "ci"):
            shipping.read_signs(outcomes, step)
    for step, purpose in outcomes.purposes.items():
        if purpose.kind == "check":
            checks.read_summaries(outcomes, step)
    outcomes.blame()
    suspects = outcomes.suspects()
    for step in line.steps:
        if (ran := outcomes.ran(step)) is False:
            continue
        if step not in outcomes.failed:
            is_sure = step in outcomes.succeeded or (bool(ran) and ending.failed is not None and step not in suspects)
            yield from (edit._replace(is_sure=edit.is_sure and is_sure) for edit in edits_by(step))
        if step not in suspects:
            yield from _findings(outcomes, step)
    if any(step in outcomes.purposes and outcomes.purposes[step].kind != "ci" for step in suspects):
        yield checks.shared_failure(outcomes, suspects)
    elif suspects and all(map(_matters, suspects)):
        yield _other(suspects[-1], True, one_failed(suspects) + quoted(error_line(ending.output)))


def main_command(command: str, folder: str) -> Finding | None:
    """The command that a line is run for, with its name as the words."""
    steps = [step for step in _parsed(command, folder).steps if step.program not in _PLUMBING and not step.fed]
    known = [step for step in steps if purpose_of(step.words)] or list(filter(_matters, steps))
    return _other(known[0], None, named(*known[:3])) if known else None


def _parsed(command: str, folder: str) -> CommandLine:
    line = parse(command, folder)
    for step in line.steps:
        if step.program == "git":
            own = step.words[: len(step.words) - len(git_command(step.words)[1])]
            step.folder = joined(step.folder, option(own, "-C") or "")
    return line


def _findings(outcomes: Outcomes, step: Step) -> Iterator[Finding]:
    kind = outcomes.purposes[step].kind if step in outcomes.purposes else None
    if kind == "check":
        yield from checks.check_findings(outcomes, step)
    elif kind == "ci":
        yield from filter(None, [ci_finding(outcomes, step)])
    elif kind:
        yield shipping.shipping_finding(outcomes, step)
    elif step.detached and _matters(step) and not step.fed:
        yield _other(step, None, named(step))._replace(kind="background")
    elif step in outcomes.failed and (_matters(step) or (step.program == "cd" and outcomes.purposes)):
        if outcomes.output.strip() or outcomes.ending.exit_status != 1:  # a silent 1 is a program's "no"
            yield _other(step, True, f"{named(step)} failed{quoted(error_line(outcomes.output))}")
    elif _matters(step) and outcomes.ran(step):
        if outcomes.ending.stopped == "timed out" and sum(map(_matters, outcomes.line.steps)) == 1:
            yield _other(step, True, f"{named(step)} timed out")
        else:
            yield _other(step, False if step in outcomes.succeeded else None, "")


def _matters(step: Step) -> bool:
    """A look at files is no attempt, and its failure is only an answer."""
    if "--help" in step.words:
        return False
    if step.program == "git":
        return git_command(step.words)[0] not in _GIT_QUERIES
    return step.program not in READERS and step.program not in _PLUMBING


def _other(step: Step, failed: bool | None, words: str) -> Finding:
    """A second try mostly differs in its options, so they are no part of what it is known by."""
    tool = " ".join([step.program, *(word[:80] for word in operands(step.words[1:], ("-C",))[:2])])
    return Finding("command", failed, words, step.folder, tool)
