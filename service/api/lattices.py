"""Analysis, and the lattices and overlays built from it."""

from continuity.api.store import Methods


class Lattices(Methods):

    def _start_background(self) -> None: ...

    def _stop_background(self) -> None: ...
