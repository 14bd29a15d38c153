"""Saving handoffs, and recording where their sections lie."""
