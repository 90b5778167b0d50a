"""Cameras, contours and the solver."""
