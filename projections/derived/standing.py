"""Picks, from all that commands were found to have done, what nothing later has overtaken."""

from collections.abc import Sequence
from typing import NamedTuple

from continuity.analysis.ledger.findings import Finding
from continuity.analysis.ledger.kinds import RUNNERS
from continuity.analysis.ledger.paths import is_within
from continuity.projections.derived.runs import Run

_LAST_COMMITS = 3
_KILLERS = ("kill", "pkill", "killall", "wait")


class Fact(NamedTuple):
    order: int
    run: Run
    finding: Finding
    tree: str  # the checkout that it happened in

    def continues(self, earlier: "Fact") -> bool:
        """Whether it is on the same branch, as far as is known. A subagent may have a worktree that is not."""
        own, other = self.finding.branches, earlier.finding.branches
        is_same = bool(own & other) if own and other else self.run.turn.agent == earlier.run.turn.agent
        return is_same and self.tree == earlier.tree


def still_standing(facts: Sequence[Fact]) -> list[Fact]:
    # What is still running is listed apart, and hides no result.
    facts = [fact for fact in facts if not fact.run.running or fact.finding.failed is not None]
    last = {_topic(fact): fact for fact in facts if fact.finding.kind not in ("commit", "reset")}
    done = {_topic(fact): fact for fact in facts if fact.finding.failed is False and _ships(fact)}
    open_failures = {
        _topic(fact): fact
        for place, fact in enumerate(facts)
        if fact.finding.failed and not any(_replaces(later, fact) for later in facts[place + 1 :])
    }
    history = [fact for fact in facts if fact.finding.kind in ("commit", "reset")]
    chosen = [
        *last.values(),
        *done.values(),
        *open_failures.values(),
        *kept_commits(facts)[-_LAST_COMMITS:],
        *history[-1:],
    ]
    orders = {fact.order for fact in chosen}
    return [fact for fact in facts if fact.order in orders]


def kept_commits(facts: Sequence[Fact]) -> list[Fact]:
    """Those that no amend or reset is known to have taken back."""
    kept: list[Fact] = []
    for fact in facts:
        if fact.finding.failed is False and fact.finding.kind in ("commit", "reset"):
            own = [each for each in reversed(kept) if fact.continues(each)]
            undone = own[: fact.finding.undoes]
            if fact.finding.kind == "reset" and not undone:  # to a named commit, which may be before them all
                names = [each.finding.commit or "-" for each in own]
                found = (
                    place for place, name in enumerate(names) if min(fact.finding.target, default="").startswith(name)
                )
                undone = own[: next(found, len(own))]
            orders = {each.order for each in undone}
            kept = [each for each in kept if each.order not in orders] + [fact] * (fact.finding.kind == "commit")
    return kept


def still_running(facts: Sequence[Fact]) -> list[Fact]:
    """A job that was started again, or that a later `kill` may have ended, is left out."""
    running: dict[tuple[str, str], Fact] = {}
    for fact in facts:
        if fact.finding.kind == "background":
            running[fact.finding.folder, fact.finding.words] = fact
        elif running:
            kills = fact.finding.tool.partition(" ")[0] in _KILLERS
            running = {
                key: job
                for key, job in running.items()
                if job.run is fact.run or not (job.run.command == fact.run.command or (kills and not job.run.running))
            }
    return sorted(running.values(), key=lambda fact: fact.order)


def not_made_good(facts: Sequence[Fact]) -> list[Fact]:
    """Of the other commands, each that failed or was refused when it was last tried."""
    last: dict[str, Fact] = {}
    for fact in facts:
        finding = fact.finding
        if finding.kind == "command" and finding.failed:
            last.pop(finding.tool, None)
            last[finding.tool] = fact
        elif finding.kind != "background":
            last.pop(finding.tool, None)
            if finding.kind != "command":
                last = {tool: each for tool, each in last.items() if not _is_tried_again(each, fact)}
    return list(last.values())


def _is_tried_again(refused: Fact, later: Fact) -> bool:
    return refused.run.refused and (
        later.run.command == refused.run.command or later.finding.tool in refused.finding.words
    )


def _ships(fact: Fact) -> bool:
    return fact.finding.kind in ("push", "tag", "merge", "pull request", "release")


def _topic(fact: Fact) -> tuple[str, ...]:
    finding = fact.finding
    if finding.kind == "check":
        return finding.kind, finding.folder if finding.tool.split()[0] in RUNNERS else fact.tree, finding.tool
    return finding.kind, fact.tree, "" if finding.kind == "commit" else finding.tool


def _replaces(later: Fact, failure: Fact) -> bool:
    """A check is made good by a run that covers as much, and anything else by doing it."""
    new, old = later.finding, failure.finding
    if _topic(later) != _topic(failure):
        return False
    if old.kind in ("check", "ci"):
        covers = all(any(is_within(path, wider) for wider in new.paths) for path in old.paths)
        return covers and (new.target <= old.target if new.failed is not None else new.target == old.target)
    is_same = not new.target or not old.target or new.target >= old.target or old.tool.startswith(("git m", "git re"))
    return new.failed is False and (is_same or old.kind == "commit")
