"""One reader for each outside format, each yielding commands."""
