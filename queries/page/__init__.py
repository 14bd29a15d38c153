"""The queries that only the history page asks."""
