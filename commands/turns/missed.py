"""Where a turn goes that is recorded after its session's later turns."""

from continuity.commands.command import DecisionContext
from continuity.commands.identity import Address, session_in_family
from continuity.commands.state import SpansHead


def place_in_the_past(context: DecisionContext, address: Address, at: int, beside: str | None) -> Address | None:
    """The segment of the turn `beside`, or else the session's at that time. None for a session that is not known."""
    state = context.state
    if not (session := session_in_family(state, address)):
        return None
    if beside and (neighbour := state.event(beside)):
        return address._replace(segment=neighbour.segment)
    spans = (state.get(SpansHead, address.session) or SpansHead()).spans
    entered = [segment for since, segment in spans if since <= at] or [segment for _, segment in spans[:1]]
    return address._replace(segment=entered[-1] if entered else session.segment)
