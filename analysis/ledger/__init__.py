"""Reads what a command line did, and how it went, from its text, its output and its exit status. Knows no host."""
