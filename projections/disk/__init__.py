"""Writing and removing files in the home, and knowing which are Continuity's own."""
