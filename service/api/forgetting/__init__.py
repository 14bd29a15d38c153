"""Erasure: what is to go, the report on it, and taking it off the disk."""
