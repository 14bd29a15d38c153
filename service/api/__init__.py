"""The `Continuity` class, the functions that do its work, and `DoorAccess` for what the doors need beside it."""
