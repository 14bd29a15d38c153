"""Continuity's own export: its format, and merging one into a log."""
