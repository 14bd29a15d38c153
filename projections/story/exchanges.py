"""Groups turns into exchanges: a prompt, what it does in the talk, and all that followed until the next."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from continuity.analysis.speech_acts import accepts, is_correction, is_housekeeping, is_nudge
from continuity.analysis.text.patterns import lazy_pattern
from continuity.projections.tables.turns import Turn

_STRAY_COMMAND = lazy_pattern(r"/\w+\s*")  # mistyped, so that the host sent it on as a message


@dataclass(eq=False)
class Exchange:
    """One prompt, and what the agent said until the next."""

    prompt: Turn | None  # None for what an agent said before any prompt
    accepts: Turn | None = None  # the reply that the prompt is a short assent to
    corrects: bool = False
    replies: list[Turn] = field(default_factory=list)
    is_answered: bool = False  # in words or by a tool call
    turns: list[Turn] = field(default_factory=list)  # all of them, from the prompt on

    @property
    def is_request(self) -> bool:
        """A command asks for work only if the agent took it up. The host carries out the others by itself."""
        prompt = self.prompt
        if prompt and prompt.kind == "command":
            return self.is_answered and not is_housekeeping(prompt.content)
        if not prompt or prompt.kind != "message" or self.accepts:
            return False
        return not (is_nudge(prompt.content) or _STRAY_COMMAND.fullmatch(prompt.content))


def exchanges_of(turns: Iterable[Turn]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    previous = None
    for turn in turns:
        if turn.role == "user" and turn.kind != "interruption" and turn.content.strip():
            exchanges.append(_opened_by(turn, previous, exchanges[-1].replies if exchanges else []))
        elif turn.role == "assistant" and (exchanges or turn.content.strip()):
            exchanges = exchanges or [Exchange(None)]
            exchanges[-1].is_answered = True
            exchanges[-1].replies += [turn] if turn.content.strip() else []
        if exchanges:
            exchanges[-1].turns.append(turn)
        previous = previous if turn.kind == "notice" else turn
    return exchanges


def _opened_by(prompt: Turn, previous: Turn | None, replies: list[Turn]) -> Exchange:
    if prompt.kind != "message":
        return Exchange(prompt, corrects=prompt.kind in ("rejection", "answer"))
    if replies and accepts(prompt.content, replies[-1].content):
        return Exchange(prompt, accepts=replies[-1])
    cut_in = previous is not None and previous.kind == "interruption" and not is_nudge(prompt.content)
    return Exchange(prompt, corrects=cut_in or is_correction(prompt.content))
