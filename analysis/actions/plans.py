"""Reads a plan from a call that writes a list of steps, changes one step, or has a whole plan approved."""

import re
from typing import Any

from continuity.analysis.actions.results import Fields
from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.patterns import lazy_pattern

_STATUSES = {
    "completed": "done", "complete": "done", "done": "done", "in_progress": "in progress", "deleted": "deleted",
    "cancelled": "deleted",
}  # fmt: skip
_APPROVED = lazy_pattern(r"^## Approved Plan.*", re.MULTILINE)
_OUTLINE = lazy_pattern(r"#+ |\d+[.)] ")
_SHORT_PLAN = 700  # characters


def plan_change(name: str, arguments: Any, output: str | None) -> Fields:
    if not isinstance(arguments, dict):
        return {}
    if name == "ExitPlanMode":
        # The person may have edited the plan, and then only the result has it.
        text = "".join(_APPROVED.split(output or "", 1)[1:]) or arguments.get("plan")
        return approved_plan(text) if output is not None and isinstance(text, str) else {}
    if isinstance(items := arguments.get("todos", arguments.get("plan")), list):
        steps = [
            {"id": str(index), "text": one_line(str(text)), "status": _status(item)}
            for index, item in enumerate(items)
            if isinstance(item, dict) and (text := item.get("content") or item.get("step") or item.get("description"))
        ]
        return {"plan": steps}
    if name == "TaskCreate" and (subject := arguments.get("subject")):
        number = re.search(r"#(\d+)", output or "")
        return {"step": {"id": number and number[1], "text": one_line(str(subject)), "status": "pending"}}
    if name == "TaskUpdate" and "status" in arguments:
        return {"step": {"id": str(arguments.get("taskId")), "status": _status(arguments)}}
    return {}


def approved_plan(markdown: str) -> Fields:
    """It has no steps to tick off, so it is one step. A long one is reduced to its headings and numbered lines."""
    lines = [line for line in "".join(markdown.split("```")[::2]).splitlines() if line.strip()]
    if len(markdown) > _SHORT_PLAN and len(outline := list(filter(_OUTLINE.match, lines))) > 2:
        lines = outline
    text = " / ".join(one_line(line.lstrip("# ")) for line in lines)
    return {"plan": [{"id": "plan", "text": text, "status": "approved"}]} if text else {}


def _status(item: dict[str, Any]) -> str:
    return _STATUSES.get(str(item.get("status")), "pending")
