"""One folder for each agent program whose history can be read."""
