"""Finding turns, and marking what has been replaced."""

from continuity.api.store import Methods


class Recalling(Methods):
    pass
