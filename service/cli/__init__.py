"""The command line: a thin door onto the Continuity class."""
