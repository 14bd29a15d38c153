"""Works out which commands of a line ran, and which succeeded, from no more than was seen."""

import re
from functools import cached_property
from typing import NamedTuple

from continuity.analysis.ledger.kinds import git_command, purpose_of
from continuity.analysis.ledger.shell import CommandLine, Step
from continuity.analysis.ledger.summaries import Summary, lines_of, summaries_in
from continuity.analysis.text.patterns import lazy_pattern

# They print text of any kind, such as an old log, and most of them exit with 1 for "no".
READERS = frozenset({
    "cat", "head", "tail", "grep", "egrep", "rg", "sed", "awk", "nl", "jq", "less", "diff", "cmp", "find", "fd", "ls",
    "test", "which", "command", "type", "wc", "stat", "pgrep", "ps", "lsof", "sort", "tr", "cut", "tree", "file",
})  # fmt: skip
GIT_READERS = ("show", "diff", "grep", "blame", "cat-file")
_SILENT_READERS = ("test", "ls", "wc", "which", "command", "pgrep")
_NEVER_FAIL = ("true", "echo", "printf", "pwd", "set", "sleep", "date")
# When one of these fails, it says so under its own name.
_NAME_THEMSELVES = ("cd", "pushd", "mkdir", "rm", "cp", "mv", "touch", "cat", "tail", "head", "tee", "sed", "source")
_END_CUT_OFF = lazy_pattern(r"(?i)truncated|output too large")
_ADD_REFUSED = lazy_pattern(r"^(?:fatal: pathspec .* did not match|The following paths are ignored)", re.M)


class Ending(NamedTuple):
    """What was seen of a whole command line."""

    output: str = ""
    failed: bool | None = None  # None where it has not ended, was stopped, or its status was not seen
    exit_status: int | None = None
    stopped: str | None = None  # how, in words such as "timed out"


class Outcomes:
    def __init__(self, line: CommandLine, ending: Ending) -> None:
        self.line, self.ending, self.output = line, ending, ending.output
        self.purposes = {step: purpose for step in line.steps if (purpose := purpose_of(step.words))}
        self.succeeded: set[Step] = set()
        self.failed: set[Step] = set()
        self._seen_running: set[Step] = set()
        # A host that gives no number may let a search's or a comparison's 1 pass as no error.
        may_be_lenient = ending.exit_status is None and line.steps[-1].program in ("grep", "rg", "find", "diff", "test")
        if ending.failed is False and not may_be_lenient:
            for step in line.status.proves:
                self.settle(step, succeeded=True)
        if len(line.steps) > 1:
            self._read_echoes()

    def settle(self, step: Step, *, succeeded: bool) -> None:
        (self.succeeded if succeeded else self.failed).add(step)
        (self.failed if succeeded else self.succeeded).discard(step)
        self.saw_running(step)

    def saw_running(self, step: Step) -> None:
        self._seen_running.add(step)
        self.succeeded |= step.needs - self.failed

    def ran(self, step: Step) -> bool | None:
        if step in self._seen_running or step in self.succeeded:
            return True
        if step.needs & self.failed:
            return False
        return True if not step.optional and not any(map(self.may_have_failed, step.needs)) else None

    def suspects(self) -> list[Step]:
        """The commands that a failed line's status may be that of."""
        blamed = [step for step in self.line.steps if step in self.line.status.blames]
        if not self.ending.failed or any(step in self.failed for step in blamed):
            return []
        named = [step for step in blamed if self._names_itself(step) and self.may_have_failed(step)]
        return named[:1] or [step for step in blamed if self.may_have_failed(step) and self.ran(step) is not False]

    def blame(self) -> None:
        """Where only one command can have failed the line, it did."""
        suspects = self.suspects()
        if len(suspects) == 1 and self.line.status.blames <= set(self.line.steps):
            self.settle(suspects[0], succeeded=False)

    def is_heard(self, step: Step) -> bool:
        """Whether a summary in the output can be taken for this command's, and not for that of a file that is shown."""
        own = {*step.writes, *(word for each in step.filters if each.program == "tee" for word in each.words[1:])}
        readers = [each for each in self.line.steps if _shows_text(each)]
        return all(own.intersection(each.words[1:]) for each in readers) and (bool(readers) or not step.writes)

    def shows_its_end(self, step: Step) -> bool:
        """Whether nothing but the start of its output can have been left out."""
        readers = [each for each in self.line.steps if _shows_text(each)] if step.writes else []
        is_cut = _END_CUT_OFF.search(self.output[:40] + self.output[-80:])
        return not is_cut and all(each.program in ("tail", "tee", "cat") for each in (*step.filters, *readers))

    @cached_property
    def summaries(self) -> list[Summary]:
        return summaries_in(self.output)

    def _names_itself(self, step: Step) -> bool:
        if step.program == "git":
            return git_command(step.words)[0] == "add" and bool(_ADD_REFUSED.search(self.output))
        # A check's own script may fail with the same words.
        earlier = self.line.steps[: self.line.steps.index(step)]
        return step.program in _NAME_THEMSELVES and not any(each in self.purposes for each in earlier)

    def may_have_failed(self, step: Step) -> bool:
        if step in self.succeeded or step.program in _NEVER_FAIL:
            return False
        if step.program in _NAME_THEMSELVES:
            return bool(re.search(rf"(?m)(?:^|: ?){step.program}:", self.output))
        if step.program == "git" and git_command(step.words)[0] in ("add", "status"):
            return bool(re.search(r"(?m)^fatal: ", self.output)) or self._names_itself(step)
        return True

    def _read_echoes(self) -> None:
        """As in `make && echo built`, and `make; echo "status $?"`."""
        echoes = {step: " ".join(step.words[1:]) for step in self.line.steps if step.program == "echo"}
        texts = list(echoes.values())
        for step, text in echoes.items():
            if not text or step.writes or step.filters or texts.count(text) > 1:
                continue
            pattern = re.escape(text.strip("= ")).replace(r"\$\?", r"(\d{1,3})")
            matches = [match for line in lines_of(self.output) if (match := re.fullmatch(pattern, line))]
            if len(matches) == 1:
                self.saw_running(step)
                for before in self.line.steps:
                    if before.next is step and matches[0].lastindex == 1:
                        self.settle(before, succeeded=int(matches[0][1]) == 0)


def _shows_text(step: Step) -> bool:
    if step.fed or step.writes or step.program in _SILENT_READERS or step.words[:2] == ["sed", "-i"]:
        return False
    if step.program == "git":
        name, arguments = git_command(step.words)
        return name in GIT_READERS and not {"--stat", "--check", "--name-only", "--quiet"}.intersection(arguments)
    return step.program in READERS or "--log-failed" in step.words or "--log" in step.words
