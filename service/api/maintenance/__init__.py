"""Looking after a store: verify, replay, backup, export and doctor."""
