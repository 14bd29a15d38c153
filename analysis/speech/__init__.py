"""What a message says and does, judged without a model: its sentences, its cue words and its part in a talk."""
