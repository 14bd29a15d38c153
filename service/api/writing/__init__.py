"""The work of the methods that add to the log."""
