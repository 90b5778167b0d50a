"""Step 2: checking and mending the outlines."""
