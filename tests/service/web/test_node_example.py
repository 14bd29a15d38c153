import json
import os
import shutil
import subprocess
from pathlib import Path

EXAMPLE = Path(__file__).parents[3] / "examples" / "runtime-loop.mjs"


def test_the_node_example_plays_a_runtimes_life_and_keeps_its_users_apart(require, server, api):
    node = require(shutil.which("node"), "node")
    environment = os.environ | {"CONTINUITY_URL": server.url, "CONTINUITY_TOKEN": server.token}
    done = subprocess.run([node, EXAMPLE], env=environment, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0, done.stderr

    at_start, after_compaction, second_user, restarted, after_reset = done.stdout.split("== ")[1:]
    assert "vents" not in at_start + second_user
    assert "leave the frost alarm alone" in after_compaction and "npm test" in after_compaction
    assert json.loads(restarted.splitlines()[1]) == [
        {"role": "user", "content": "When should the tomatoes be watered?"}
    ]
    assert "One threshold both opens and closes them" in after_reset and "tomatoes" not in after_reset

    worked, fresh = api.get("/v1/segments?owner=u-481").json()
    assert (worked["turns"], len(worked["session_ids"]), fresh["reason"]) == (4, 2, "reset")
    assert worked["family_key"] == fresh["family_key"] == "chat"
