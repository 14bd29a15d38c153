"""Text to terms, sections, vectors and scores, and secret scrubbing. Knows no store."""
