"""What a line of work leaves open: how it stopped, the plan's unfinished steps, and jobs that are still running."""

from collections.abc import Iterator

from continuity.analysis.speech_acts import closing_question, hands_back
from continuity.analysis.text.tokens import clip
from continuity.events.types import FAILED_REPLY
from continuity.projections.derived.lines import Line
from continuity.projections.story.story import Story
from continuity.projections.story.wording import quoted

_STEP_TOKENS, _APPROVED_TOKENS = 30, 120  # an approved plan is all one step
_STEPS, _JOBS, _FAILURES = 8, 2, 1


def open_threads(story: Story) -> Iterator[Line]:
    """Most telling first."""
    ledger, in_task = story.ledger, {turn.origin for exchange in story.task.exchanges for turn in exchange.turns}
    if stopped := _loose_end(story):
        yield stopped
    turns = (turn for exchange in reversed(story.task.exchanges) for turn in reversed(exchange.turns))
    answer = next((turn for turn in turns if turn.role == "assistant" or turn.about == FAILED_REPLY), None)
    if answer and answer.kind == "notice":
        yield Line(f"A reply failed: {quoted(answer, 40)}", (answer.mark,))
    yield from _plan(story, in_task)
    last = {turn.origin for turn in story.exchanges[-1].turns[-6:]}
    yield from (entry.line for entry in ledger.failures[-_FAILURES:] if entry.turn.origin in last)
    jobs = (entry for entry in ledger.background[-_JOBS:] if entry.turn.origin in in_task)
    yield from (entry.line.after("Started in the background, no end seen: ") for entry in jobs)


def _loose_end(story: Story) -> Line | None:
    """How the conversation stopped, if it did not stop at a finished reply."""
    last, exchange = story.last_turn, story.exchanges[-1]
    if last is None:
        return None
    if last.kind == "interruption":
        return Line("The user interrupted the agent, and nothing followed.", (last.mark,))
    if last.role == "user":
        awaits_reply = last is exchange.prompt and last.kind != "command" and (exchange.is_request or exchange.accepts)
        is_open = awaits_reply and not story.is_replaced(last, last.content)
        return Line(f"No reply was seen to: {quoted(last, 14)}", (last.mark,)) if is_open else None
    if last.tools_json and not hands_back(last.content):
        return Line(f"The agent was in mid-work, at a call of {last.tools[-1].name}.", (last.mark,))
    question = closing_question(last.content) if last.role == "assistant" else None
    if question is None or story.is_replaced(last, question):
        return None
    return Line(f'The agent asked, and got no answer: "{clip(question, 60)}"', (last.mark,))


def _plan(story: Story, in_task: set[int]) -> Iterator[Line]:
    """A plan from before this task counts only until a commit, since agents often leave the last step unticked."""
    ledger, written = story.ledger, story.ledger.planned_in
    if written is None:
        return
    is_overtaken = any(entry.commit and entry.turn.origin > written.origin for entry in ledger.entries)
    if is_overtaken and written.origin not in in_task:
        return
    steps = [
        f"{status}: {clip(text, _APPROVED_TOKENS if status == 'approved' else _STEP_TOKENS)}"
        for text, status in ledger.plan
        if status != "done"
    ]
    if steps:
        done = len(ledger.plan) - len(steps)
        more = [f"and {len(steps) - _STEPS} more"] if len(steps) > _STEPS else []
        yield Line(f"Plan{f', {done} done' if done else ''}; {'; '.join([*steps[:_STEPS], *more])}", (written.mark,))
