"""The page's files, and the queries that only it needs. These are no part of the public API."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel
from tzlocal import get_localzone_name

from continuity.api.door_access import DoorAccess
from continuity.api.request import query_text
from continuity.events.hosts import title_of
from continuity.queries.page.overview import Overview, overview
from continuity.queries.page.search import Findings, search
from continuity.queries.page.segment import SegmentPage, segment_page
from continuity.queries.page.timeline import Timeline, handoff_title, timeline
from continuity.queries.ranking.query import parse_query
from continuity.web.arguments import Count, Moment
from continuity.web.owners import confined

_FOLDER = Path(__file__).parent / "page"
# Not left to `mimetypes`, which on Windows can call a script plain text, and browsers then refuse it.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

_AsOf = Annotated[Moment | None, Query()]


class _Search(BaseModel):
    query: str
    project: str
    as_of: int | str | None = None


def file_routes() -> APIRouter:
    router = APIRouter(include_in_schema=False)
    # Read once, so that a request picks from these and never names a path.
    files = {
        path.name: (path.read_bytes(), _MEDIA_TYPES[path.suffix])
        for path in _FOLDER.iterdir()
        if path.suffix in _MEDIA_TYPES
    }

    @router.get("/page/{name}")
    async def page_file(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        content, media_type = files[name]
        return Response(content, media_type=media_type)

    @router.get("/")
    async def index() -> Response:
        return await page_file("index.html")

    return router


def view_routes(whole: DoorAccess) -> APIRouter:
    within = confined(whole)
    router = APIRouter(prefix="/view", include_in_schema=False)
    zone = whole.settings.timezone or _name_of_local_zone()

    @router.get("/position")
    def get_position(access: Annotated[DoorAccess, within]) -> int:
        return access.log.tip().position

    @router.get("/overview")
    def get_overview(
        access: Annotated[DoorAccess, within],
        project: str | None = None,
        mark: str | None = None,
        everywhere: bool = False,
    ) -> Overview:
        """An address that has a mark and no project is about the mark's project."""
        if project is None and mark:
            project = access.project_of_mark(mark)
        return access.ask(lambda scope: overview(scope, zone, everywhere=everywhere), None, project)

    @router.get("/timeline")
    def get_timeline(
        access: Annotated[DoorAccess, within], project: str, offset: Count = 0, as_of: _AsOf = None
    ) -> Timeline:
        return access.ask(lambda scope: timeline(scope, offset), as_of, project)

    @router.get("/conversation")
    def get_conversation(
        access: Annotated[DoorAccess, within],
        mark: str,
        offset: Count | None = None,
        as_of: _AsOf = None,
        whole: bool = False,
    ) -> SegmentPage | None:
        return access.ask(lambda scope: segment_page(scope, mark, offset, whole=whole), as_of)

    @router.get("/sessions")
    def get_sessions(
        access: Annotated[DoorAccess, within], limit: Count, project: str | None = None, as_of: _AsOf = None
    ) -> dict[str, object]:
        listed = access.session_list(as_of, project, since=None, until=None, limit=limit, automated=False)
        sessions = [each.model_copy(update={"host": each.host and title_of(each.host)}) for each in listed.shown]
        return {"sessions": sessions, "older": listed.older}

    @router.post("/search")
    def post_search(access: Annotated[DoorAccess, within], asked: _Search) -> Findings:
        query = query_text("query", asked.query)
        vector = access.query_vector(query)
        return access.ask(lambda scope: search(scope, parse_query(query, scope, vector)), asked.as_of, asked.project)

    @router.get("/title")
    def get_title(access: Annotated[DoorAccess, within], mark: str) -> str | None:
        return access.ask(lambda scope: handoff_title(scope, mark))

    @router.get("/family")
    def get_family(access: Annotated[DoorAccess, within], name: str) -> str:
        """The API answers an unknown family with nothing, where a person needs to hear of the slip."""
        return access.require_family(access.whole_id(name))

    return router


def _name_of_local_zone() -> str:
    with suppress(LookupError, ValueError):
        return get_localzone_name() or "UTC"
    return "UTC"
