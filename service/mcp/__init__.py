"""The MCP server: the agent's own door."""
