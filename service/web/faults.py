"""Every refusal has one shape: a status, and one line that names the cause and the remedy."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from continuity.analysis.text.cleaning import clean, one_line
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.types import Model

MAX_BODY_BYTES = 16 * 2**20  # the longest text that a turn may hold still fits, with every character escaped

TOO_LARGE = f"the body is over the limit of {MAX_BODY_BYTES // 2**20} MiB; send less at a time"

# A field that takes several types fails once for each, with the type's name after its own.
_TYPE_NAMES = ("bool", "float", "int", "str")


class Fault(Model):
    error: str


FAULTS: dict[int | str, dict[str, Any]] = {
    status: {"model": Fault, "description": meaning}
    for status, meaning in {
        400: "The body is not JSON.",
        401: "The bearer token is missing or wrong.",
        403: "The Host or the Origin is foreign.",
        413: "The body is too large.",
        422: "A field is wrong, or names something that the store does not hold.",
        503: "The store cannot be read or written at present.",
    }.items()
}


def fault(status: int, line: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(Fault(error=one_line(clean(line))).model_dump_json(), status, headers, "application/json")


def answer_faults(app: FastAPI) -> None:
    @app.exception_handler(ContinuityError)
    async def refused(request: Request, error: ContinuityError) -> Response:
        return fault(503 if isinstance(error, StoreError) else 422, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        if isinstance(error.body, bytes):
            return fault(400, "send the body as JSON, with the header `Content-Type: application/json`")
        if first["type"] == "json_invalid":
            return fault(400, f"the body is not JSON: {first['ctx']['error']} at character {first['loc'][1]}")
        return fault(422, _wrong_field(error.errors()))

    @app.exception_handler(HTTPException)
    async def unroutable(request: Request, error: HTTPException) -> Response:
        no_route = f"there is no route {request.method} {request.url.path:.200}; /openapi.json lists them"
        lines = {404: no_route, 405: no_route, 413: TOO_LARGE}
        headers = dict(error.headers or {})
        if error.status_code == 405:  # Starlette names the methods of the path's first route alone
            headers["Allow"] = ", ".join(app.openapi()["paths"].get(request.url.path, ())).upper() or headers["Allow"]
        return fault(error.status_code, lines.get(error.status_code, error.detail), headers)

    @app.exception_handler(Exception)
    async def unforeseen(request: Request, error: Exception) -> Response:
        return fault(500, f"an unexpected {type(error).__name__}; the server's standard error has the details")


def _wrong_field(errors: Sequence[Any]) -> str:
    """The first field that is wrong, and how. Its value is left out, since that may be a secret."""
    fields = [".".join(str(part) for part in error["loc"][1:] if part not in _TYPE_NAMES) for error in errors]
    if errors[0]["type"] == "extra_forbidden":
        return f"{fields[0]:.200}: unknown field; /openapi.json lists them"
    messages = [error["msg"] for field, error in zip(fields, errors, strict=True) if field == fields[0]]
    return f"{fields[0] or 'the body'}: {', or '.join(each[0].lower() + each[1:] for each in messages)}"
