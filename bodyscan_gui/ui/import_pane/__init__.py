"""Step 1: the photos and what is typed about the patient."""
