"""Lists come a page at a time. The body is the list that the method returns, and a `Link` header leads on."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import Field

from continuity.web.arguments import Count

PAGE_SIZE = 100

_Limit = Annotated[int, Field(ge=1, le=1000)]


class Page(NamedTuple):
    result: Any
    following: dict[str, int] | None = None  # the fields to change for the next page, if there is one


class Paging:
    """All of the result at once."""

    fields: ClassVar[dict[str, tuple[object, object]]] = {}

    def call(self, method: Callable[..., Any], arguments: dict[str, Any]) -> Page:
        return Page(method(**arguments))


class ByOffset(Paging):
    """For a method that returns its whole list."""

    fields = {"limit": (_Limit, PAGE_SIZE), "offset": (Count, 0)}

    def call(self, method: Callable[..., Any], arguments: dict[str, Any]) -> Page:
        start = arguments.pop("offset", 0)
        end = start + arguments.pop("limit", PAGE_SIZE)
        everything = method(**arguments)
        return Page(everything[start:end], {"offset": end} if end < len(everything) else None)


class ByLimit(ByOffset):
    """For a method whose items are costly, and which returns the first `limit` of them."""

    def call(self, method: Callable[..., Any], arguments: dict[str, Any]) -> Page:
        enough = arguments.get("offset", 0) + arguments.get("limit", PAGE_SIZE) + 1
        return super().call(partial(method, limit=enough), arguments)


class ByPosition(Paging):
    """For the log, which is read forwards from `after`."""

    fields = {"limit": (_Limit, PAGE_SIZE)}

    def call(self, method: Callable[..., Any], arguments: dict[str, Any]) -> Page:
        if "limit" in arguments and "after" not in arguments:
            return Page(method(**arguments))  # as in Python: the last events, which nothing follows
        limit = arguments.pop("limit", PAGE_SIZE)
        entries = method(**{"after": 0, **arguments}, limit=limit + 1)
        return Page(entries[:limit], {"after": entries[limit - 1].position} if len(entries) > limit else None)


class Forwards(ByPosition):
    """For a method that starts at the log's beginning, whatever the limit."""

    def call(self, method: Callable[..., Any], arguments: dict[str, Any]) -> Page:
        return super().call(method, {"after": 0, **arguments})
