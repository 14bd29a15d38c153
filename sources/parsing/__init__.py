"""What the readers share: file formats, and building turns from a transcript's records."""
