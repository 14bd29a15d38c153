"""A host's trust in the hooks of one file, where it runs only those that the user has approved."""

from collections.abc import Iterator, Sequence
from typing import Any

from continuity.hosts.install.toml_config import TomlConfig
from continuity.sources.hosts.profile import Hook, HookTrust


class TrustEntries:
    """`sources` are the names under which the host may know the hooks' file."""

    def __init__(self, rules: HookTrust, config: TomlConfig, sources: Sequence[str]) -> None:
        self.config = config
        self.remedy = rules.remedy
        self._rules = rules
        self._sources = list(dict.fromkeys(sources))

    def skipped(self, hooks: Sequence[Hook]) -> list[Hook]:
        """Those of the hooks that the host will not run."""
        rules, entries = self._rules, self._entries()
        noted = {str(entry.get(rules.digest_field)) for entry in entries.values()}
        # A version of the host that makes its digests in another way must not make trusted hooks look changed.
        comparable = not noted.isdisjoint(map(rules.digest, hooks))

        def runs(hook: Hook, entry: dict[str, Any]) -> bool:
            digest = entry.get(rules.digest_field)
            is_trusted = digest == rules.digest(hook) if comparable else bool(digest)
            return is_trusted and entry.get("enabled") is not False

        return [hook for hook in hooks if not any(runs(hook, entries.get(key, {})) for key in self._keys(hook))]

    def follow(self, before: Sequence[Hook], after: Sequence[Hook]) -> None:
        """Move each entry along with its hook. A hook that is gone, new or changed is left with none."""
        entries = self._entries()
        wanted = dict(entries)
        for hook in (*before, *after):
            for key in self._keys(hook):
                wanted.pop(key, None)
        for old, new in _kept(before, after):
            moves = zip(self._keys(old), self._keys(new), strict=True)
            wanted |= {new_key: entries[old_key] for old_key, new_key in moves if old_key in entries}

        table = self._rules.table
        for key in entries:
            if wanted.get(key) != entries[key]:
                self.config.remove_entry(*table, key)
        for key, entry in wanted.items():
            if entries.get(key) != entry:
                self.config.set_entry(*table, key, fields=entry)
        if entries and self.config.get_entry(*table) == {}:
            self.config.remove_entry(*table)

    def _keys(self, hook: Hook) -> list[str]:
        return [self._rules.key(source, hook) for source in self._sources]

    def _entries(self) -> dict[str, dict[str, Any]]:
        table = self.config.get_entry(*self._rules.table) or {}
        return {key: entry for key, entry in table.items() if isinstance(entry, dict)}


def _kept(before: Sequence[Hook], after: Sequence[Hook]) -> Iterator[tuple[Hook, Hook]]:
    """Each unchanged hook, at its old position and at its new one. Equal hooks keep their order."""
    unpaired = list(after)
    for old in before:
        if new := next((each for each in unpaired if each._replace(group=old.group, place=old.place) == old), None):
            unpaired.remove(new)
            yield old, new
