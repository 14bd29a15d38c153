"""History as a person inspects it."""
