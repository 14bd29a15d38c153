"""The default embedding model. It stands apart so that the settings can name it without loading NumPy."""

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
