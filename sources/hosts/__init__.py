"""The agent programs whose history can be read: a table of them, and a folder for each."""
