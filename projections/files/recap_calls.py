"""A turn's tool calls as a recap tells them: what was called, and what came of it."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from continuity.analysis.actions.results import Fields
from continuity.analysis.ledger.summaries import failure_line, summaries_in
from continuity.analysis.text.cleaning import one_line, without_colours
from continuity.analysis.text.nested_values import values_in
from continuity.analysis.text.tokens import clip
from continuity.projections.derived.actions import action_fields
from continuity.projections.tables.turns import Turn

_CALL_TOKENS, _OUTCOME_TOKENS = 25, 30
_READ_AT_MOST = 1_000  # characters of a text whose start is quoted


class Call(NamedTuple):
    call: str
    outcome: str
    is_telling: bool  # it failed, was refused, or is a check's result


def calls_made(turn: Turn) -> list[Call]:
    calls = (call for tool in orjson.loads(turn.tools_json or "[]") for call in _calls(turn, tool))
    return list(dict.fromkeys(calls))


def _calls(turn: Turn, tool: Fields) -> Iterator[Call]:
    alone = turn._replace(tools_json=orjson.dumps([tool]).decode())
    actions = [each for each in action_fields(alone) if each.keys() & {"command", "files", "job"}]
    whole = {"output": tool.get("output"), "failed": tool.get("error"), "rejected": tool.get("rejected")}
    given = " ".join(str(value) for value in values_in(tool.get("input")) if not isinstance(value, bool))
    for action in actions or [whole]:
        files = [path.replace("\\", "/").rpartition("/")[2] for path in action.get("files") or ()]
        target = action.get("command") or ", ".join(files) or given
        if not (action.get("command") or action.get("job")):
            action = {name: action.get(name) or value for name, value in whole.items()}
            action["output"] = "done" if files and action["output"] and not action["failed"] else action["output"]
        outcome, is_telling = _outcome(action)
        yield Call(_start(f"{tool['name']} {target}", _CALL_TOKENS), _start(outcome, _OUTCOME_TOKENS), is_telling)


def _outcome(action: Fields) -> tuple[str, bool]:
    if action.get("rejected"):
        return "refused", True
    output = without_colours(action.get("output") or "")
    # A file that was read may quote a test run too.
    summaries = summaries_in(output) if action.get("command") or action.get("job") else []
    if action.get("failed") or not all(each.passed for each in summaries):
        # A command that fails in silence is mostly a search that found nothing.
        return (f"failed: {failure_line(summaries, output) or output}", True) if output.strip() else ("failed", False)
    if summaries:
        return summaries[-1].text, True
    if action.get("running"):
        return "still running", False
    if action.get("output") is None and action.get("exit_status") is None:
        return "no result seen", False
    return output.strip() or "done", False


def _start(text: str, tokens: int) -> str:
    return clip(one_line(text[:_READ_AT_MOST]), tokens)
