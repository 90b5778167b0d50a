"""Change between visits: what is real, what is noise, and what is only inferred."""
