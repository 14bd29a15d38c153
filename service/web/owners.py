"""The field `owner`, which confines any route to one end user."""

from typing import Annotated

from fastapi import Depends, Query, params
from pydantic import Field

from continuity.api.door_access import DoorAccess

_MEANING = "Confine the request to this end user."

# It may be left out but not be null, since a client's missing value must not open the whole store.
OWNER_FIELD = (str, Field(None, description=_MEANING, examples=["u-481"]))


def confined(access: DoorAccess) -> params.Depends:
    """For a route that takes its fields in the query string."""

    def access_for(owner: Annotated[str | None, Query(description=_MEANING)] = None) -> DoorAccess:
        return access if owner is None else DoorAccess(access.memory.for_owner(owner))

    dependency: params.Depends = Depends(access_for)
    return dependency
