"""Work on the log as a whole: verifying it, copying it and erasing from it."""
