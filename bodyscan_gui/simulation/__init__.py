"""Body types, the nearest reference body, what-if changes, and shape spaces to explore."""
