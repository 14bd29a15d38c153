"""Living inside Claude Code and Codex: install, hooks and doctor."""
