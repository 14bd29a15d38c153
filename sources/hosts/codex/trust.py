"""How Codex notes which hooks the user trusts: by each hook's position, with a digest of what it runs."""

import json
import re
from hashlib import sha256

from continuity.sources.hosts.profile import Hook, HookTrust, Plugin


class CodexTrust(HookTrust):
    table = ("hooks", "state")
    digest_field = "trusted_hash"
    remedy = "trust and enable them with /hooks in Codex"

    def key(self, source: str, hook: Hook) -> str:
        return f"{source}:{_snake_case(hook.event)}:{hook.group}:{hook.place}"

    def plugin_source(self, plugin: Plugin, hooks_file: str) -> str:
        return f"{plugin.key}:{hooks_file}"

    def digest(self, hook: Hook) -> str:
        identity = {"event_name": _snake_case(hook.event), "hooks": [{"async": False, "timeout": 600} | hook.handler]}
        if hook.matcher is not None:
            identity["matcher"] = hook.matcher
        text = json.dumps(identity, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
        return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"


def _snake_case(event: str) -> str:
    return re.sub(r"\B(?=[A-Z])", "_", event).lower()
