"""Recording, extending and abandoning turns."""
