"""What a visit keeps of its pictures for comparison with other visits."""

from collections.abc import Mapping
from dataclasses import dataclass

from bodyscan_gui.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class PictureEvidence:
    """The pictures' own energy near the fitted shape, without the typed height, weight and tape, or the usual shape.

    At `shape + step` it is 2 gradient·step + |information_root step|². It is self-contained, so comparing two visits
    needs neither their images nor the body model that made them.
    """

    shape: Floats
    """(components,)"""
    gradient: Floats
    """(components,)"""
    information_root: Floats
    """(components, components)"""
    change_root: Floats
    """(components, components) a root of the covariance of one person's changes of shape."""
    girths: tuple[str, ...]
    girth_slopes: Floats
    """(girths, components) in cm."""
    weight_slope: Floats
    """(components,) of the logarithm of the body's weight."""
    set_up: Mapping[str, Mapping[str, float]]
    """For each kind of view, the camera, stance and clothes that the fit saw. See `followup.set_up`."""
