"""Notices the instructions that a person means to last, without a model."""
