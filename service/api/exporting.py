"""Writing the history out."""

from continuity.api.store import Methods


class Exporting(Methods):
    pass
