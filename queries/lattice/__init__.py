"""A segment's lattice, its overlays, and the turns that wait for analysis."""
