"""A group's own model from body shape to reference values. Using one needs NumPy only."""

from bodyscan_gui.trained.model import TrainedModel

__all__ = ["TrainedModel"]
