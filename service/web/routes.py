"""Turns each operation into a route: check the fields, call the method in a thread, send its result as JSON."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from pydantic import BaseModel

from continuity.analysis.text.documents import LimitError, parse_json
from continuity.api.continuity import Continuity
from continuity.events.errors import ContinuityError
from continuity.result_json import result_json
from continuity.web.arguments import arguments_of, signature_of
from continuity.web.operations import OPERATIONS, Operation
from continuity.web.owners import OWNER_FIELD


class _ForgivingRequest(Request):
    async def json(self) -> Any:
        """One bad byte in a tool's output must not cost the turn."""
        try:
            return parse_json((await self.body()).decode("utf-8-sig", errors="replace"))
        except LimitError as error:
            raise HTTPException(400, f"There was an error parsing the body: {error}") from None


class _ForgivingRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_forgivingly(request: Request) -> Response:
            return await handle(_ForgivingRequest(request.scope, request.receive))

        return handle_forgivingly


def method_routes(memory: Continuity) -> APIRouter:
    router = APIRouter(route_class=_ForgivingRoute)
    for operation in OPERATIONS:
        method = getattr(memory, operation.method)
        result = signature_of(method).return_annotation
        router.add_api_route(
            operation.path,
            _endpoint(operation, memory),
            methods=[operation.verb],
            name=operation.method,
            operation_id=operation.id or operation.method,
            description=inspect.getdoc(method),
            response_model=result,
            status_code=200 if result else 204,
        )
    return router


def _json(result: object) -> Response:
    return Response(result_json(result), media_type="application/json")


def _endpoint(operation: Operation, memory: Continuity) -> Callable[..., Awaitable[Response]]:
    method = getattr(memory, operation.method)
    in_query = operation.verb == "GET"
    model = arguments_of(method, "query" if in_query else "body", owner=OWNER_FIELD, **operation.paging.fields)
    returns_nothing = signature_of(method).return_annotation is None

    async def endpoint(request: Request, fields: BaseModel) -> Response:
        arguments = fields.model_dump(exclude_unset=True)
        if not in_query and "owner" in request.query_params:
            raise ContinuityError("owner: a POST takes it in the body, not in the query string")
        handle = memory.for_owner(arguments.pop("owner")) if "owner" in arguments else memory
        page = await run_in_threadpool(operation.paging.call, getattr(handle, operation.method), arguments)
        response = Response(status_code=204) if returns_nothing else _json(page.result)
        if page.following:
            following = request.url.include_query_params(**page.following)
            response.headers["Link"] = f'<{following.path}?{following.query}>; rel="next"'
        return response

    # FastAPI learns the fields from the signature. A body with no required field may be left out.
    endpoint.__annotations__["fields"] = Annotated[model, Query() if in_query else Body()]
    if not in_query and not any(field.is_required() for field in model.model_fields.values()):
        endpoint.__defaults__ = (model(),)
    return endpoint
