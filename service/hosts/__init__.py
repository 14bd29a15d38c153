"""Living inside the hosts: install, hooks and doctor."""
