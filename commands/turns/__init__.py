"""Recording, extending, correcting and abandoning turns."""
