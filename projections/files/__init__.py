"""The projectors that write files in the home."""
