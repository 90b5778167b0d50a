"""Trains the keypoint network on silhouettes rendered from the body model."""
