"""One runtime session's entries, whether they come from a file or from a database."""

import re
from typing import Any, NamedTuple

from continuity.commands.identity import Session
from continuity.sources.hosts.openclaw.profile import HOST
from continuity.sources.hosts.pi.reader import Entries
from continuity.sources.reader import Source


class Window(NamedTuple):
    """One runtime session under a key."""

    session_id: str
    key: str | None = None
    spawned_by: "Window | None" = None
    ancestors: tuple[str, ...] = ()  # the sessions whose entries it repeats, nearest first

    def session(self, source: Source, directory: str | None) -> Session:
        """A subagent's turns belong to the session that spawned it."""
        owner = self.spawned_by or self
        joins_parent = self.spawned_by and source.knows_session(owner.session_id)
        project = None if joins_parent else source.projects.at(directory, source.state)
        return Session.of(id=owner.session_id, key=owner.key, project=project, host=HOST, directory=directory)


class WindowEntries(Entries):
    def __init__(self, source: Source, state: Any, window: Window, session: Session) -> None:
        super().__init__(source, state, session, (window.session_id, *window.ancestors))
        # A key is `cron:<job>` or `agent:<agent>:cron:<job>`, and likewise for the others.
        purpose = re.sub(r"^agent:[^:]*:", "", window.key or "").partition(":")[0]
        self.agent = window.session_id if purpose == "subagent" else None
        if purpose in ("cron", "hook"):
            self.automation = "heartbeat" if purpose == "cron" else "notice"
