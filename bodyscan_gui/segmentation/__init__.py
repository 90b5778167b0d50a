"""Masks and keypoints."""
