"""Embeds and scores what is pending, on request or in the background."""
