"""Sigma's `.sigma` folders."""
