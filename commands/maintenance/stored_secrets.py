"""Runs the scrubber over a stored body, each part by the rule that it would meet on the way in."""

from typing import Any

from continuity.analysis.forgetting.masking import Mask
from continuity.analysis.secrets import REDACTED, scrub, scrub_item, scrub_tool_input, scrub_tool_text
from continuity.events.types import Action, StoredCall


class SecretsMask(Mask):
    marker = REDACTED

    def may_be_in(self, json: str) -> bool:
        return True

    def over(self, value: Any) -> Any:
        if isinstance(value, Action):
            return Action.model_validate(scrub_tool_input(value.model_dump(exclude_defaults=True)))
        if not isinstance(value, StoredCall):
            return super().over(value)
        output = value.output and scrub_tool_text(value.output)
        scrubbed = {"name": scrub(value.name), "input": scrub_tool_input(value.input), "output": output}
        return value.model_copy(update=scrubbed | {"actions": self.over(value.actions)})

    def over_item(self, item: Any) -> Any:
        return scrub_item(item)

    def over_text(self, text: str) -> str:
        return scrub(text)
