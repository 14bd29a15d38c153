"""What the hooks have noted, and its way into the log."""
