"""The Continuity class, one file for each group of its methods."""
