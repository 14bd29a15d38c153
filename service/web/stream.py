"""The log as server-sent events. An event's id is its position, so a client resumes exactly where it left off."""

import asyncio
import threading
from collections.abc import AsyncIterable, Sequence
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, Header, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent

from continuity.api.door_access import DoorAccess
from continuity.events.errors import ContinuityError
from continuity.queries.audit.log import LogEntry
from continuity.result_json import result_json
from continuity.web.arguments import Count
from continuity.web.owners import confined

# Looking at the log, rather than listening to this process's writer, also finds what hooks and imports append.
_LOOK_EVERY_SECONDS = 0.1
_BATCH = 500


class Subscription(NamedTuple):
    after: int
    project: str | None
    family: str | None
    type: str | None
    bodies: bool
    access: DoorAccess

    def read(self, after: int, end: int) -> Sequence[LogEntry]:
        memory, project, family = self.access.memory, self.project, self.family
        if self.bodies:
            types = [self.type] if self.type else None
            return memory.events(after, types, project=project, family=family, limit=_BATCH, as_of=end)
        return memory.log(after=after, type=self.type, project=project, family=family, limit=_BATCH, as_of=end)


def stream_routes(whole: DoorAccess, stopping: threading.Event) -> APIRouter:
    router = APIRouter()
    within = confined(whole)

    def subscription(
        access: Annotated[DoorAccess, within],
        after: Annotated[Count | None, Query(description="A position. Default: the end of the log.")] = None,
        last_event_id: Annotated[Count | None, Header(description="Takes the place of `after`.")] = None,
        project: str | None = None,
        family: str | None = None,
        type: str | None = None,
        bodies: Annotated[bool, Query(description="Send events as /v1/feed does.")] = False,
    ) -> Subscription:
        """Settled before the response starts, while a bad field can still be refused with a status."""
        end = access.log.tip().position
        start = next(each for each in (last_event_id, after, end) if each is not None)
        if start > end:
            raise ContinuityError(f"after: there is no position {start}; the log ends at {end}")
        access.memory.log(type=type, after=end, limit=1)  # refuses an unknown type
        return by_keys(Subscription(start, project, family, type, bodies, access))

    def by_keys(wanted: Subscription) -> Subscription:
        """A short name or a session id keeps its first meaning, whatever is recorded later."""
        project, family = wanted.access.ask(
            lambda scope: (scope.project, scope.family), None, wanted.project, wanted.family
        )
        return wanted._replace(project=project, family=family)

    @router.get("/events", operation_id="events", response_class=EventSourceResponse)
    async def events(wanted: Annotated[Subscription, Depends(subscription)]) -> AsyncIterable[ServerSentEvent]:
        """Every event past a position, and then each new one as it comes. `data` is an entry as in /v1/log."""
        seen = wanted.after
        # With this id, a client that is cut off before the first event still resumes from the right place.
        yield ServerSentEvent(id=str(seen), comment="open")
        while not stopping.is_set():
            end = (await run_in_threadpool(wanted.access.log.tip)).position
            if end <= seen:
                await asyncio.sleep(_LOOK_EVERY_SECONDS)
                continue
            wanted = await run_in_threadpool(by_keys, wanted)
            entries = await run_in_threadpool(wanted.read, seen, end)
            for entry in entries:
                yield ServerSentEvent(id=str(entry.position), raw_data=result_json(entry).decode())
            seen = entries[-1].position if len(entries) == _BATCH else end

    return router
