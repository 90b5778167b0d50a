"""Bakes the default body model from Anny, ANSUR II and NHANES."""
