"""The HTTP API and the page that shows history."""
