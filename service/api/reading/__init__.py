"""The work of the methods that read."""
