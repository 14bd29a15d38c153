"""Mends what an earlier version of a reader stored: compares a new reading with the log, and appends the difference."""
