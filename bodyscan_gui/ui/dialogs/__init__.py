"""Clinic settings, calibration and help."""
