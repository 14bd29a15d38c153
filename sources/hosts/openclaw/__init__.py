"""OpenClaw, and its Lossless Claw plugin."""
