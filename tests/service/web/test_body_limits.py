"""A body that is small enough in bytes, and would take gigabytes as values or as faults."""

import pytest

TURN = '{"session_id": "s", "role": "user", "content": "x", %s}'


@pytest.mark.parametrize(
    ("fields", "status", "fault"),
    [
        (lambda: '"tools": [' + "{}," * 5_000_000 + "{}]", 400, "limit of 4,000,000 values"),
        (lambda: '"tools": ' + "[" * 100_000, 400, "nested too deeply"),
        (lambda: '"tools": [' + "{}," * 2_000_000 + "{}]", 422, "tools.0.name"),
        (lambda: '"embedding": [' + '"",' * 3_000_000 + "0]", 422, "embedding.0"),
        (lambda: ",".join(f'"{n}": 0' for n in range(200_000)), 422, "limit of 100,000 fields"),
    ],
)
def test_it_is_refused_with_the_cause(api, fields, status, fault):
    response = api.post("/v1/turns", content=TURN % fields(), headers={"Content-Type": "application/json"})
    assert response.status_code == status and fault in response.json()["error"]
