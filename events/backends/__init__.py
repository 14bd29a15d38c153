"""The log in SQLite and on PostgreSQL, and the connections to each."""
