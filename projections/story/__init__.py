"""Where a line of work stands: its episodes, what may be quoted from them, and what of that is worth its tokens."""
