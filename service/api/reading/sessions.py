"""Lists sessions, each with the command that its host's profile gives for resuming it."""

from continuity.api.request import count_of
from continuity.api.store import Store, Within
from continuity.events.times import Timestamp
from continuity.queries.audit.sessions import SessionList, list_sessions
from continuity.sources.hosts.resume_command import resume_command


def sessions(
    store: Store, within: Within, since: Timestamp | None, until: Timestamp | None, limit: int | None, automated: bool
) -> SessionList:
    most = count_of("limit", limit)
    return store.ask(
        lambda scope: list_sessions(scope, scope.period(since, until), most, resume_command, automated=automated),
        *within,
    )
