"""The log as server-sent events. An event's id is its position, so a client resumes exactly where it left off."""

import asyncio
import threading
from collections.abc import AsyncIterable
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, Header, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent

from continuity.api.door_access import DoorAccess
from continuity.events.errors import ContinuityError
from continuity.web.arguments import Count

# Looking at the log, rather than listening to this process's writer, also finds what hooks and imports append.
_LOOK_EVERY_SECONDS = 0.1
_BATCH = 500


class Subscription(NamedTuple):
    after: int
    project: str | None
    family: str | None
    type: str | None


def stream_routes(access: DoorAccess, stopping: threading.Event) -> APIRouter:
    router = APIRouter()
    memory, log = access.memory, access.log

    def subscription(
        after: Annotated[Count | None, Query(description="A position. Default: the end of the log.")] = None,
        last_event_id: Annotated[Count | None, Header(description="Takes the place of `after`.")] = None,
        project: str | None = None,
        family: str | None = None,
        type: str | None = None,
    ) -> Subscription:
        """Settled before the response starts, while a bad field can still be refused with a status."""
        end = log.tip().position
        start = next(each for each in (last_event_id, after, end) if each is not None)
        if start > end:
            raise ContinuityError(f"after: there is no position {start}; the log ends at {end}")
        memory.log(type=type, after=end, limit=1)  # refuses an unknown type
        return by_keys(Subscription(start, project, family, type))

    def by_keys(wanted: Subscription) -> Subscription:
        """A short name or a session id keeps its first meaning, whatever is recorded later."""
        project, family = access.ask(lambda scope: (scope.project, scope.family), None, wanted.project, wanted.family)
        return wanted._replace(project=project, family=family)

    @router.get("/events", operation_id="events", response_class=EventSourceResponse)
    async def events(wanted: Annotated[Subscription, Depends(subscription)]) -> AsyncIterable[ServerSentEvent]:
        """Every event past a position, and then each new one as it comes. `data` is an entry as in /v1/log."""
        seen = wanted.after
        # With this id, a client that is cut off before the first event still resumes from the right place.
        yield ServerSentEvent(id=str(seen), comment="open")
        while not stopping.is_set():
            end = (await run_in_threadpool(log.tip)).position
            if end <= seen:
                await asyncio.sleep(_LOOK_EVERY_SECONDS)
                continue
            wanted = await run_in_threadpool(by_keys, wanted)
            fields = wanted._replace(after=seen)._asdict()
            entries = await run_in_threadpool(memory.log, **fields, limit=_BATCH, as_of=end)
            for entry in entries:
                yield ServerSentEvent(id=str(entry.position), raw_data=entry.model_dump_json())
            seen = entries[-1].position if len(entries) == _BATCH else end

    return router
