"""Giving back the little that matters."""

from continuity.api.store import Methods


class Restoring(Methods):
    pass
