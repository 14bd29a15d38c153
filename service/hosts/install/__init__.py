"""Puts Continuity into a host's settings, checks it, and takes it out."""
