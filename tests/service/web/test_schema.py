"""Schemathesis sends each route requests, sound and unsound, that it makes from /openapi.json."""

import pytest
import schemathesis
from hypothesis import HealthCheck, settings
from schemathesis.specs.openapi.checks import positive_data_acceptance


@pytest.fixture(scope="module")
def document(server):
    from continuity import Continuity

    with Continuity(server.home, embedder="none") as memory:
        memory.record_turn("0", "user", "Some history, so that reads have results to check.", project="0")
        memory.save_handoff("# Notes\n\n## WORK\nThe same.", project="0")
    return schemathesis.openapi.from_url(f"{server.url}/openapi.json")


# The stream never ends, and has tests of its own.
schema = schemathesis.pytest.from_fixture("document").exclude(path="/v1/events")


@schema.parametrize()
@settings(max_examples=15, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
def test_each_route_keeps_to_its_description(case, server):
    # A schema cannot say that a time must be readable or that a mark must exist, so sound shapes may be refused.
    case.call_and_validate(headers=server.authorization, excluded_checks=[positive_data_acceptance])
