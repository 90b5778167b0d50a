"""A site's own tape protocol, learned from its results and its reference measures."""

from bodyscan_gui.calibration.model import Calibration

__all__ = ["Calibration"]
