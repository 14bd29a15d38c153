"""What runs when a host calls a hook. A hook pays for every import, so this file has none."""
