"""Which project a directory or a name stands for."""
