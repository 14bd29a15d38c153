"""Reads the results of CI from what GitHub's command printed. Its exit status tells only that it could ask."""

import re
from collections import Counter
from contextlib import suppress

import orjson

from continuity.analysis.ledger.findings import Finding, quoted
from continuity.analysis.ledger.outcomes import Outcomes
from continuity.analysis.ledger.programs import operands, option
from continuity.analysis.ledger.shell import Step
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.tokens import clip

_ROW = lazy_pattern(r"^([^\t\n]+)\t(pass|fail|pending|skipping|cancel)\t", re.M)
_RUN = lazy_pattern(r"^([✓X*]) \S+ (.+) · \d+$", re.M)
_ENDED = lazy_pattern(r"Run (.+) \(\d+\) (?:has already )?completed with '(\w+)'")
_STATES = {
    "success": "pass", "✓": "pass", "failure": "fail", "error": "fail", "timed_out": "fail", "X": "fail",
    "skipped": "skipping", "neutral": "skipping", "cancelled": "cancel",
}  # fmt: skip
_WORDS = {"fail": "failed", "cancel": "cancelled", "pending": "pending", "pass": "passed"}
_VALUED = ("-R", "--repo", "--json", "--jq", "-q", "-i", "--interval", "-j", "--job", "-t", "--template")


def ci_finding(outcomes: Outcomes, step: Step) -> Finding | None:
    """None where the command showed no result."""
    purpose = outcomes.purposes[step]
    is_run = purpose.tool.startswith("gh run")
    alike = [
        each for each in outcomes.purposes.values() if each.tool == purpose.tool or (is_run and "run" in each.tool)
    ]
    if len(alike) > 1 or step.optional or not outcomes.is_heard(step):
        return None
    jobs = _run(outcomes.output) if is_run else _rollup(outcomes.output) if "view" in purpose.tool else _table(outcomes)
    counts = Counter(jobs.values())
    if not counts.keys() & _WORDS:
        return None
    which = "".join(operands(purpose.arguments, _VALUED)[:1])
    number = re.search(r"(?:^|/)(\d+)$", which)
    subject = "CI" if not number else f"CI run {number[1]}" if is_run else f"CI of pull request #{number[1]}"
    if repository := option(purpose.arguments, "-R", "--repo"):
        subject += f" in {clip(one_line(repository), 20)}"
    is_whole = is_run or (not step.filters and not {"--jq", "-q"} & set(step.words) and " cut" not in outcomes.output)
    failed = True if counts["fail"] else None if counts["pending"] or counts["cancel"] or not is_whole else False
    tally = ", ".join(f"{counts[state]} {word}" for state, word in _WORDS.items() if counts[state])
    if failed:
        verdict = "failed or was cancelled" if is_run and "failure" not in outcomes.output else "failed"
        words = f"{subject} {verdict}{quoted(', '.join(name for name, state in jobs.items() if state == 'fail'))}"
    elif failed is False:
        words = f"{subject} passed{quoted(next(iter(jobs))) if is_run else ''}"
    else:
        words = f"{subject}: outcome unknown ({tally}{'' if is_whole else ', of those shown'})"
    return Finding("ci", failed, words, step.folder, "ci", frozenset(jobs if is_run else [subject]))


def _table(outcomes: Outcomes) -> dict[str, str]:
    """Watching prints the table again and again. Two jobs may have one name, and then the worse one counts."""
    tables = re.split(r"(?m)^Refreshing checks status.*", outcomes.output)
    jobs: dict[str, str] = {}
    for block in tables[-1].split("\n\n"):
        rows = sorted(_ROW.findall(block), key=lambda row: row[1] != "pass")
        jobs = dict(rows) or jobs
    return jobs


def _run(output: str) -> dict[str, str]:
    ends = [(name, sign) for sign, name in _RUN.findall(output)] + _ENDED.findall(output)
    with suppress(ValueError, AttributeError, KeyError):
        run = orjson.loads(output)
        ends.append((str(run.get("workflowName") or run.get("name") or ""), str(run["conclusion"])))
    return {name: _STATES.get(state, "pending") for name, state in ends[-1:]}


def _rollup(output: str) -> dict[str, str]:
    with suppress(ValueError, AttributeError, KeyError, TypeError):
        rows = [
            (str(job.get("name") or job.get("context")), str(job.get("conclusion") or job.get("state")).lower())
            for job in orjson.loads(output)["statusCheckRollup"]
        ]
        return {
            name: _STATES.get(state, "pending") for name, state in sorted(rows, key=lambda row: row[1] != "success")
        }
    return {}
