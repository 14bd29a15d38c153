"""Projectors, which turn the log into tables and files, and their replay."""
