"""The cohort window: a batch's fits to look through and correct, and training and validation on them."""
