"""The composition predictor and the reference curves, from NHANES."""
