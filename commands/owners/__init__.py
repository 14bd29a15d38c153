"""An owner's part of the log, presented as a log of its own."""
