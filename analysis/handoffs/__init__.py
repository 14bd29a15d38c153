"""Reads a Markdown handoff: its sections, title, number and date."""
