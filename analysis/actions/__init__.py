"""Reads what a tool call did from its name, arguments and result. No later step knows the hosts' tools by name."""
