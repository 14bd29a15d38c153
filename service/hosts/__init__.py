"""Living inside Claude Code and Codex: install, hooks, MCP and doctor."""
