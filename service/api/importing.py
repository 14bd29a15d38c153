"""Taking in history from files."""

from continuity.api.store import Methods


class Importing(Methods):
    pass
