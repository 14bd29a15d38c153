"""Restore, recall, resume, context and audit. Nothing here writes."""
