"""The embedding and chat models, and their vectors."""
