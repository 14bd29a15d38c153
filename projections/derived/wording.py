"""Puts a segment's activity into lines of text, each ending in the mark of the turn that it comes from."""

from collections.abc import Sequence

from continuity.analysis import tool_calls
from continuity.analysis.speech_acts import closing_question, gist, hands_back, proposal
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.passages import CUT
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.projections.derived.activity import Activity, Exchange, Run
from continuity.projections.derived.lines import Line
from continuity.projections.tables.turns import Turn

_FILES_SHOWN = 15
_RECENT_CHECKS = 6
_LEAST_CONCLUSION_TOKENS = 8


def quoted(turn: Turn, tokens: int) -> str:
    """Of a long message only its first paragraph, if that is a sentence or more: the rest is mostly pasted."""
    text = turn.content[: 16 * tokens].strip()
    opening = text.partition("\n\n")[0]
    if count_tokens(text) > tokens >= count_tokens(opening) >= _LEAST_CONCLUSION_TOKENS:
        return f'"{one_line(opening)} {CUT}"'
    return f'"{clip(one_line(text), tokens)}"'


def conclusion(exchange: Exchange, tokens: int) -> tuple[str, Turn] | None:
    """An agent sums up when it hands back, so the last reply that states something stands for the rest."""
    for reply in exchange.replies[:-4:-1]:
        if count_tokens(text := gist(reply.content, tokens)) >= _LEAST_CONCLUSION_TOKENS:
            return text, reply
    short_answer = (
        exchange.replies and not exchange.replies[-1].tools_json and gist(exchange.replies[-1].content, tokens)
    )
    return (short_answer, exchange.replies[-1]) if short_answer else None


def agreement(exchange: Exchange) -> Line | None:
    """A short assent, together with the proposal that it accepts."""
    if not exchange.prompt or not exchange.accepts:
        return None
    proposed = proposal(exchange.accepts.content, exchange.prompt.content, 70)
    marks = (exchange.accepts.mark, exchange.prompt.mark)
    return Line(f'- The agent: "{proposed}" The user: {quoted(exchange.prompt, 30)}', marks) if proposed else None


def correction(turn: Turn, tokens: int = 150) -> Line:
    occasion = {"rejection": "rejecting", "answer": "answering"}.get(turn.kind)
    about = clip(one_line(turn.about or ("a tool call" if turn.kind == "rejection" else "a question")), 30)
    return Line(f"- {quoted(turn, tokens)}{f' ({occasion}: {about})' if occasion else ''}", (turn.mark,))


def outcome(activity: Activity, run: Run) -> Line:
    command = f"`{clip(one_line(run.command), 30)}`"
    if run.output is None and not run.failed:
        return Line(f"{command}: no result was seen", (run.turn.mark,))
    verdict = "failed" if run.failed else "passed" if run.checker and run.failed is False else "ran"
    detail = clip(one_line(tool_calls.telling_line(run.output or "", failed=bool(run.failed))), 45)
    stale = ", before the latest edits" if run.checker and activity.edited_after(run.turn) else ""
    return Line(f"{command} {verdict}{stale}{f': {detail}' if detail else ''}", (run.turn.mark,))


def last_checks(activity: Activity) -> list[Run]:
    """The last check, and before it a recent one that failed, unless the same program has run since."""
    recent = [run for run in activity.runs if run.checker][-_RECENT_CHECKS:]
    latest = {run.checker: run for run in recent}
    in_order = [run for run in recent if run is latest[run.checker]]
    return [*[run for run in in_order[:-1] if run.failed][-1:], *in_order[-1:]]


def loose_end(activity: Activity) -> Line | None:
    """How the conversation stopped, if it did not stop at a finished reply."""
    last = activity.last_turn
    if last is None:
        return None
    if last.kind == "interruption":
        return Line("The user interrupted the agent, and nothing followed.", (last.mark,))
    if last.role == "user":
        return (
            Line(f"No reply was seen to: {quoted(last, 40)}", (last.mark,))
            if activity.exchanges[-1:] and _awaits_reply(activity)
            else None
        )
    if last.tools_json and not hands_back(last.content):
        return Line(f"The agent stopped in the middle of its work, at a call of {last.tools[-1].name}.", (last.mark,))
    question = closing_question(last.content) if last.role == "assistant" else None
    return Line(f'The agent asked, and got no answer: "{clip(question, 60)}"', (last.mark,)) if question else None


def listed_files(paths: Sequence[str], directory: str | None) -> str:
    """The latest of the paths, relative to the session's directory where they lie in it."""
    prefixes = [directory.rstrip("/\\") + separator for separator in "/\\"] if directory else ["", ""]
    short = list(dict.fromkeys(path.removeprefix(prefixes[0]).removeprefix(prefixes[1]) for path in paths))
    more = f" and {len(short) - _FILES_SHOWN} more" if len(short) > _FILES_SHOWN else ""
    return ", ".join(map(one_line, short[-_FILES_SHOWN:])) + more


def _awaits_reply(activity: Activity) -> bool:
    exchange = activity.exchanges[-1]
    return bool(exchange.prompt and exchange.prompt.kind != "command" and (exchange.is_request or exchange.accepts))
