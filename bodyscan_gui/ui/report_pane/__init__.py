"""Step 4: the report, its doubts, saving and printing."""
