"""Handlers that decide, then append. The only writer of the log."""
