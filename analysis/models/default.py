"""The default embedding model. It stands apart so that the settings can name it without loading NumPy."""

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# Stored vectors under the bare name come from this commit. A newer one would need a name of its own.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
