"""The restores: of the latest work, for a message, and after a compaction."""
