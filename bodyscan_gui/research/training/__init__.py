"""Learning reference values from body shape."""
