"""What a batch keeps between runs, and how its rows are checked, fitted and corrected."""
