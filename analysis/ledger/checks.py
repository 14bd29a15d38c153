"""Judges the tests, type checks, lints and builds of a command line."""

import re
from collections.abc import Iterator

from continuity.analysis.ledger.findings import Finding, named, one_failed, quoted, unknown
from continuity.analysis.ledger.kinds import RUNNERS
from continuity.analysis.ledger.outcomes import Outcomes
from continuity.analysis.ledger.paths import joined
from continuity.analysis.ledger.programs import operands
from continuity.analysis.ledger.shell import Step
from continuity.analysis.ledger.summaries import Summary, failure_line, ran_no_tests
from continuity.analysis.text.patterns import lazy_pattern

# These change how a check prints, and not what it covers.
_MANNER = lazy_pattern(r"-[vqxs]+$|--?(?:verbose|quiet|silent|tb|(?:no-)?colou?r|reporter|count|timeout)\b|run$|\.$")
_PATH = lazy_pattern(r"(?!-)[^\s|]*(?:/|\.[a-z]+(?:$|::))")
_INTERPRETERS = ("bash", "sh", "zsh", "python", "node", "ruby", "ssh", "docker")
_SCRIPT = lazy_pattern(r"^\.\.?/|\.(?:sh|py|js|rb)$")
_MOST_SPEAKERS = 12  # among more, no summary can be told to be one's own


def read_summaries(outcomes: Outcomes, step: Step) -> None:
    """Settle a check by the summary lines that can only be its own."""
    own = _own_summaries(outcomes, step)
    is_proven = step in outcomes.succeeded
    if any(not each.passed for each in own):
        # A status of 0 that is only implied, as by a caller that reported no error, counts for less than the output.
        if not is_proven or (outcomes.ending.exit_status is None and _counts_failures(own[-1:])):
            outcomes.settle(step, succeeded=False)
    elif own and not is_proven and step not in outcomes.failed:
        outcomes.saw_running(step)


def check_findings(outcomes: Outcomes, step: Step) -> Iterator[Finding]:
    purpose, own = outcomes.purposes[step], _own_summaries(outcomes, step)
    failed: bool | None = None
    if step in outcomes.failed:
        failed, words = True, f"failed{quoted(failure_line(own, outcomes.output))}"
    elif step in outcomes.succeeded:
        if _counts_failures(own):
            shown = quoted(failure_line(own, outcomes.output))
            words = f"reported success, but showed a failure{shown}; outcome unknown"
        elif purpose.family == "test" and not own and not outcomes.summaries and ran_no_tests(outcomes.output):
            words = "ran no tests"
        else:
            failed, words = False, f"passed{_count(own, purpose.family)}"
    elif _summed_up_as_passed(outcomes, step, own):
        failed, words = False, f"passed{_count(own, purpose.family)}"
    else:
        words = unknown(outcomes, step)
    given = [word for word in purpose.arguments if not _MANNER.match(word)]
    bare = operands(given, [word for word in given if word.startswith("-") and "=" not in word])
    paths = [word for word in given if (word in bare or _PATH.match(word)) and step.program not in RUNNERS]
    covered = frozenset(joined(step.folder, path.replace("::", "/").removesuffix("...")) for path in paths or ["."])
    target = frozenset(given).difference(paths)
    yield Finding("check", failed, f"{named(step)} {words}", step.folder, purpose.tool, target, paths=covered)


def shared_failure(outcomes: Outcomes, suspects: list[Step]) -> Finding:
    """The line failed, and nothing tells at which of these commands. It is made good when the last one succeeds."""
    last = next(step for step in reversed(suspects) if step in outcomes.purposes)
    purpose = outcomes.purposes[last]
    words = one_failed(suspects) + quoted(failure_line(outcomes.summaries, outcomes.output))
    return Finding(purpose.kind, True, words, last.folder, purpose.tool, paths=frozenset([last.folder]))


def _own_summaries(outcomes: Outcomes, step: Step) -> list[Summary]:
    if not outcomes.is_heard(step):
        return []
    speakers = [each for each, purpose in outcomes.purposes.items() if purpose.kind in ("check", "commit", "push")]
    if len(speakers) > _MOST_SPEAKERS:
        return []
    own = []
    for summary in outcomes.summaries:
        possible = [each for each in speakers if outcomes.ran(each) is not False]
        if not summary.passed and len(possible) > 1:
            possible = [each for each in possible if each not in outcomes.succeeded]
        if len(possible) > 1:  # a hook of git's may print any summary
            possible = [each for each in possible if _may_print(outcomes, each, summary)]
        if possible[:1] == [step] and summary.family == "test" and _none_passed(outcomes):
            # Had these tests passed, so that a hook could run them again, they would have said so.
            is_sure = outcomes.purposes[step].family == "test" and not step.filters and not step.writes
            possible = [each for each in possible if not (is_sure and each.program == "git" and step in each.needs)]
        if possible == [step] and not _may_be_anothers(outcomes, step, summary):
            own.append(summary)
    return own


def _may_be_anothers(outcomes: Outcomes, step: Step, summary: Summary) -> bool:
    """A script may run checks of its own, and a formatter or an installer fails in the words of a compiler or task."""
    others = [each for each in outcomes.line.steps if each not in outcomes.purposes and not each.fed]
    if not summary.passed:
        others = [each for each in others if outcomes.may_have_failed(each)]
        if summary.family != "test" and any(each in step.needs and each.program != "git" for each in others):
            return True
    return any(_runs_a_script(each) and outcomes.ran(each) is not False for each in others)


def _runs_a_script(step: Step) -> bool:
    if step.program in RUNNERS:
        return not {"install", "i", "ci", "add"}.intersection(step.words[1:2])
    return step.program in _INTERPRETERS or bool(_SCRIPT.search("".join(step.written[:1])))


def _none_passed(outcomes: Outcomes) -> bool:
    return not any(each.passed for each in outcomes.summaries) and "characters cut" not in outcomes.output


def _may_print(outcomes: Outcomes, step: Step, summary: Summary) -> bool:
    family = outcomes.purposes[step].family
    is_compiling = summary.family == "types" and (family == "build" or step.program in RUNNERS)
    return family in ("", "any", summary.family) or summary.family == "any" or is_compiling


def _summed_up_as_passed(outcomes: Outcomes, step: Step, own: list[Summary]) -> bool:
    """For a check whose status is hidden. One part's summary does not speak for a task that has several."""
    ending, family = outcomes.ending, outcomes.purposes[step].family
    fitting = [each for each in own if each.family in (family, "any")]
    if not fitting or ending.failed is None or step.detached or step in outcomes.suspects():
        return False
    if any(not each.passed for each in outcomes.summaries) or _ends_badly(outcomes.output, fitting[-1].text):
        return False
    return outcomes.shows_its_end(step) or (fitting[-1].is_whole and step.program not in RUNNERS)


def _ends_badly(output: str, summary: str) -> bool:
    """As when the tests pass and their coverage is too low, or a task goes on to its next script."""
    return bool(
        re.search(r"(?im)^\W*(?:error|fatal|panic|fail)\b(?! 0)|does not meet|^> \S+@", output.rpartition(summary)[2])
    )


def _counts_failures(summaries: list[Summary]) -> bool:
    return any(not each.passed and each.family == "test" for each in summaries)


def _count(summaries: list[Summary], family: str) -> str:
    """One of several summaries would pass for the whole."""
    texts = [each.text for each in summaries if each.passed and family in ("any", each.family)]
    return quoted(texts[0]) if len(texts) == 1 and re.search(r"[1-9]\d* (?:pass|test|example)", texts[0]) else ""
