"""The application: the API under /v1, the page, and the two routes that say what is listening."""

import threading
from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter, FastAPI

from continuity.api.door_access import DoorAccess
from continuity.events.types import Model
from continuity.web.faults import FAULTS, MAX_BODY_BYTES, answer_faults
from continuity.web.page_routes import file_routes, view_routes
from continuity.web.routes import method_routes
from continuity.web.stream import stream_routes


class Health(Model):
    status: Literal["ok"]


def build_app(access: DoorAccess, stopping: threading.Event) -> FastAPI:
    app = FastAPI(
        title="Continuity",
        summary="Event-sourced memory for AI agents.",
        version=version("agent-continuity"),
        docs_url=None,  # both documentation pages load their scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=MAX_BODY_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    answer_faults(app)

    @app.get("/health", operation_id="health", responses={503: FAULTS[503]})
    def health() -> Health:
        """Whether the log can be read. It needs no token."""
        access.log.tip()
        return Health(status="ok")

    v1 = APIRouter(responses=FAULTS)
    v1.include_router(method_routes(access.memory))
    v1.include_router(stream_routes(access, stopping))
    app.include_router(v1, prefix="/v1")
    app.include_router(file_routes())
    app.include_router(view_routes(access))
    _describe_token(app)
    return app


def _describe_token(app: FastAPI) -> None:
    """The guards check the token before any route is reached, so FastAPI does not know of it."""
    describe = app.openapi

    def with_token() -> dict[str, object]:
        document = describe()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        document["paths"]["/health"]["get"]["security"] = []
        return document

    app.openapi = with_token  # type: ignore[method-assign]
