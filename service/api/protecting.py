"""Forgetting, verifying and backing up."""

from continuity.api.store import Methods


class Protecting(Methods):

    def _finish_erasure(self) -> None: ...
