"""Scores turns for novelty, importance and the overlays, and tags them."""
