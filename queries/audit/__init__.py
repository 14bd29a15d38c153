"""Queries for inspecting history: the log, one mark, and the list of sessions."""
