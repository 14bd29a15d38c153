"""What is known of one file: why it changed, and what to hear before it changes again."""
