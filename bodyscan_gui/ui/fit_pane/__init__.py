"""Step 3: the fitted body, its measures and how well it fits."""
