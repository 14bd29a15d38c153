"""Event-sourced memory for AI agents."""

TYPE_CHECKING = False  # importing `typing` for this would slow every hook
if TYPE_CHECKING:
    from continuity.api.continuity import Continuity
    from continuity.events.errors import ContinuityError, NotFoundError

__all__ = ["Continuity", "ContinuityError", "NotFoundError"]


def __getattr__(name: str) -> object:
    """Load on first use, so that hooks and `--help` do not pay for pydantic."""
    if name == "Continuity":
        from continuity.api.continuity import Continuity

        return Continuity
    if name in ("ContinuityError", "NotFoundError"):
        from continuity.events import errors

        return getattr(errors, name)
    raise AttributeError(f"module 'continuity' has no attribute {name!r}")
