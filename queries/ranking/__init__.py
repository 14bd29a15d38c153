"""Ranks turns and handoff sections for a query. Importing any module here loads NumPy."""
