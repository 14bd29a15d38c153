"""The page's files, and the queries that only it needs. These are no part of the public API."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from continuity.api.door_access import DoorAccess
from continuity.queries.page.overview import Overview, overview
from continuity.queries.page.segment import SegmentPage, segment_page
from continuity.queries.page.timeline import Timeline, timeline
from continuity.web.arguments import Count, Moment
from continuity.web.owners import confined

_FOLDER = Path(__file__).parent / "page"
# Not left to `mimetypes`, which on Windows can call a script plain text, and browsers then refuse it.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

_AsOf = Annotated[Moment | None, Query()]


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

    @router.get("/position")
    def get_position(access: Annotated[DoorAccess, within]) -> int:
        return access.log.tip().position

    @router.get("/overview")
    def get_overview(
        access: Annotated[DoorAccess, within], project: str | None = None, mark: str | None = None
    ) -> Overview:
        """An address that has a mark and no project is about the mark's project."""
        if project is None and mark:
            project = access.project_of_mark(mark)
        return access.ask(overview, None, project)

    @router.get("/timeline")
    def get_timeline(
        access: Annotated[DoorAccess, within], project: str, offset: Count = 0, as_of: _AsOf = None
    ) -> Timeline:
        return access.ask(lambda scope: timeline(scope, offset), as_of, project)

    @router.get("/conversation")
    def get_conversation(
        access: Annotated[DoorAccess, within], mark: str, offset: Count | None = None, as_of: _AsOf = None
    ) -> SegmentPage | None:
        return access.ask(lambda scope: segment_page(scope, mark, offset), as_of)

    return router
