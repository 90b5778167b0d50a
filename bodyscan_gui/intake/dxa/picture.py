"""One image of an export, before anything is known of what it shows."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from bodyscan_gui.intake.dxa.header import DxaHeader
from bodyscan_gui.intake.dxa.totals import Totals
from bodyscan_gui.support.arrays import Floats, Mask, Pixels

MOST_MEGAPIXELS = 50
LONGEST_PAGE_PX = 2000
"""About 180 dpi, at which a report's body has as many rows as the scanner took."""
_LEAST_BACKGROUND_SHARE = 0.2
_STROKE_SHARE = 0.008
"""Of the long side: burned-in lines and letters are thinner."""


class Spacing(NamedTuple):
    """What a header says of the size of a pixel."""

    aspect: float = 1.0
    """Its height over its width."""
    width_mm: float | None = None
    of_whole_table: bool = False
    """Worked out from the scanned area, and so untrue of a page on which the image is an inset."""


@dataclass(frozen=True, eq=False)
class DxaPicture:
    pixels: Pixels
    spacings: tuple[Spacing, ...] = (Spacing(),)
    """From the most trusted to the least. The last has no width."""
    header: DxaHeader = field(default_factory=DxaHeader)
    file_px_per_px: float | None = 1.0
    """More where a huge picture was reduced as it was read. None for a PDF, which has no pixels of its own."""
    totals: tuple[Totals, ...] = ()
    """The scanner's results, wherever the text of its file gives them."""


def without_padding(samples: np.ndarray, is_padding: Mask) -> Floats:
    """Padding takes the background's level. If it is the background, that is just beyond the thinnest tissue."""
    values, rest = samples.astype(np.float32), samples[~is_padding].astype(np.float32)
    low, high = np.percentile(rest, [0.1, 99.9])
    beside = np.median(values[(cv2.dilate(is_padding.view(np.uint8), np.ones((3, 3))) > 0) & ~is_padding])
    step = 0.03 * (high - low)
    if np.mean(np.abs(rest - beside) <= step) < _LEAST_BACKGROUND_SHARE:
        beside = low - step if beside - low < high - beside else high + step
    return np.where(is_padding, np.float32(beside), values)


def grey_pixels(samples: np.ndarray) -> Pixels:
    """Grey samples of any depth as 8 bits. A caption burned in at full scale does not dim the body."""
    if samples.dtype != np.uint8:
        values = np.nan_to_num(samples.astype(np.float32))
        stroke = np.ones((2 * round(_STROKE_SHARE * max(values.shape) / 2) + 1,) * 2, np.uint8)
        low, high = cv2.dilate(values, stroke).min(), cv2.erode(values, stroke).max()
        samples = np.rint((values - low) * (255 / max(high - low, 1e-6))).clip(0, 255).astype(np.uint8)
    return np.repeat(samples[..., None], 3, axis=2)
