"""Finds a text that is to be forgotten, in any spelling, and works out what is left."""
