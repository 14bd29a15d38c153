import re
import subprocess
import sys

from continuity.web.operations import OPERATIONS


def test_every_route_keeps_to_its_description(server, api, tmp_path):
    """Schemathesis sends each route requests, sound and unsound, that it makes from /openapi.json."""
    api.post("/v1/turns", json={"session_id": "s1", "role": "user", "content": "What the schema's examples name."})
    options = {
        "--header": f"Authorization: Bearer {server.token}",
        "--exclude-path": "/v1/events",  # it never ends, and has tests of its own
        # A schema cannot say that a time must be readable or that a mark must exist, so a sound shape may be refused.
        "--exclude-checks": "positive_data_acceptance",
        "--phases": "examples,coverage,fuzzing",
        "--max-examples": "10",
        "--request-timeout": "120",
        "--suppress-health-check": "all",
        "--seed": "1",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    command += [f"{name}={value}" for name, value in options.items()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(rf"Tested: {len(OPERATIONS) + 1}\b", done.stdout)  # and /health
