"""The body model, its measuring sites and the tape."""
