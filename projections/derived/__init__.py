"""What is worked out from turns without a model: a segment's handoff, and the hot concepts."""
