"""Runs the projectors: keeps the tables and the files in step with the log, and checks them."""
