"""How well estimates agree with reference values."""
