"""The exceptions. Catching `ContinuityError` catches them all."""


class ContinuityError(Exception):
    """A fault, stated in one line that names its cause and its remedy."""


class StoreError(ContinuityError):
    """The store could not be read or written; the request itself may be sound."""


class UnknownNameError(ContinuityError):
    """A record has a type or a field that this version does not know."""


class NotFoundError(ContinuityError):
    """The request names something that the store does not hold."""
