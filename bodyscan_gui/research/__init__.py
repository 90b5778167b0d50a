"""Work on cohorts."""
