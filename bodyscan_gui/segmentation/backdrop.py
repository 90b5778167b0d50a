"""What the scene would look like without the patient, and so where the patient stands out from it."""

import cv2
import numpy as np
from scipy.ndimage import median_filter

from bodyscan_gui.errors import InputError
from bodyscan_gui.support.arrays import Floats, Mask, Pixels

# A shadow changes lightness and little else, so lightness counts for less than hue.
_LAB_WEIGHTS = np.array([0.45, 1.0, 1.0], np.float32)
_LEAST_DIFFERENCE = 4.5
SURE_DIFFERENCE = 8.0
"""Beyond what uneven light and the texture of a wall give."""
_DEEPEST_SHADOW = 0.62
_VIVID_CHROMA = 30.0
_MARGIN_SHARE = 0.12
_NEARBY_ROWS = 0.5
_SCREEN_HUES = (35, 130)  # Green to blue, on OpenCV's circle of 180.
_LEAST_MATCHES = 25


def to_lab(pixels: Pixels) -> Floats:
    """CIELAB, weighted so that distances say how unlike two surfaces are under uneven light."""
    return np.asarray(cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab) * _LAB_WEIGHTS)


def plain_backdrop(pixels: Pixels) -> Floats:
    """Wall, skirting and floor run across the picture, so each row is modelled as a smooth function of its column.

    Beside a green or blue screen that does not fill the frame, the picture is taken as its own backdrop.
    """
    backdrop = to_lab(pixels)
    screen = _screen_columns(pixels)
    lab = backdrop[:, screen]
    across = np.linspace(0, 1, lab.shape[1], dtype=np.float32)
    model = _from_margins(lab, across)
    basis = np.polynomial.legendre.legvander(2 * across - 1, 3).astype(np.float32)
    for scale in (6.0, 4.0, 3.0):
        residual = lab - model
        weighted = (_biweight(residual, scale)[:, :, None] * basis).transpose(0, 2, 1)
        stiffness = np.diag([0.002, 0.002, 0.02, 0.04]).astype(np.float32) * len(across)
        model = model + basis @ np.linalg.solve(weighted @ basis + stiffness, weighted @ residual)
    backdrop[:, screen] = model
    return backdrop


def photographed_backdrop(pixels: Pixels, background: Pixels) -> Floats:
    """A photo of the empty scene, moved and relit to match: cameras get nudged, and set their own exposure."""
    rows, columns = pixels.shape[:2]
    turned = (np.rot90(background, turns) for turns in range(4))
    shaped = [each for each in turned if abs(each.shape[1] / each.shape[0] * rows / columns - 1) <= 0.02]
    if not shaped:
        raise InputError("The background photo has another shape than the patient's: take both from the same spot.")
    # Either photo may have lost its orientation.
    scaled = [np.asarray(cv2.resize(each, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8) for each in shaped]
    background = min(scaled, key=lambda each: cv2.norm(relit(each, pixels), pixels, cv2.NORM_L1))
    lab = to_lab(pixels)
    candidates = [relit(version, pixels) for version in (background, _aligned(relit(background, pixels), pixels))]
    return min(map(to_lab, candidates), key=lambda backdrop: np.minimum(distance(lab, backdrop), 10).mean())


def bridged(lab: Floats, backdrop: Floats, hidden: Mask) -> Floats:
    """The backdrop with its error, as seen beside the person, carried across each row of `hidden`."""
    error = np.asarray(cv2.blur(lab - backdrop, (5, 1)))
    error[hidden.all(axis=1)] = 0
    fill_along_rows(error, hidden)
    return backdrop + error


def fill_along_rows(picture: np.ndarray, hidden: Mask) -> None:
    """Interpolate the hidden pixels in place, since wall, skirting and floor run across the picture."""
    columns = np.arange(picture.shape[1])
    for row in np.flatnonzero(hidden.any(axis=1) & ~hidden.all(axis=1)):
        for channel in picture[row].T:
            channel[hidden[row]] = np.interp(columns[hidden[row]], columns[~hidden[row]], channel[~hidden[row]])


def distance(lab: Floats, backdrop: Floats) -> Floats:
    """How far each pixel's colour lies from the backdrop's nearby colours: a skirting board is never quite level."""
    reach = np.ones((5, 3), np.uint8)
    return np.linalg.norm(lab - np.clip(lab, cv2.erode(backdrop, reach), cv2.dilate(backdrop, reach)), axis=2)


def could_be_shadow(lab: Floats, backdrop: Floats) -> Mask:
    """Where the picture is the backdrop under less light. Dimming scales a*, b* and L* + 16 alike."""
    black = np.array([-16, 0, 0], np.float32) * _LAB_WEIGHTS
    dimming = np.clip((lab - black)[..., :1] / (backdrop - black)[..., :1], _DEEPEST_SHADOW, 1)
    return np.linalg.norm(lab - black - dimming * (backdrop - black), axis=2) < _LEAST_DIFFERENCE


def stands_out(lab: Floats, backdrop: Floats) -> Mask:
    """The rough mask: what differs from the backdrop by more than its own texture does."""
    difference = cv2.GaussianBlur(distance(lab, backdrop), (3, 3), 0)
    typical, striking = np.percentile(difference, [50, 97])
    limit = max(_LEAST_DIFFERENCE, 4 * typical, min(0.2 * striking, SURE_DIFFERENCE))
    # On a vivid screen a shadow is a large difference, and nobody wears the screen's colour.
    is_vivid = np.hypot(backdrop[..., 1], backdrop[..., 2]) > _VIVID_CHROMA
    difference[is_vivid & could_be_shadow(lab, backdrop)] = 0
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))
    rough = cv2.morphologyEx((difference > limit).astype(np.uint8), cv2.MORPH_OPEN, disc)
    return np.asarray(cv2.morphologyEx(rough, cv2.MORPH_CLOSE, disc) > 0)


def _from_margins(lab: Floats, across: Floats) -> Floats:
    """Each row as a blend of its two margins, or of those above and below where a hand or a chair is in its own."""
    margin = max(1, round(_MARGIN_SHARE * lab.shape[1]))
    own = np.stack([np.median(side, axis=1, keepdims=True) for side in (lab[:, :margin], lab[:, -margin:])])
    nearby = median_filter(own, size=round(_NEARBY_ROWS * len(lab)) | 1, axes=1, mode="nearest")
    model, other = (left + (right - left) * across[:, None] for left, right in (own, nearby))
    rows = np.flatnonzero(np.linalg.norm(own - nearby, axis=3).max(axis=(0, 2)) > SURE_DIFFERENCE)
    own_share, other_share = (
        _biweight(lab[rows] - each[rows], SURE_DIFFERENCE).mean(axis=1) for each in (model, other)
    )
    # A skirting board fills far more of its row than the wall's colour does; bare arms do not.
    hidden = rows[other_share > 0.6 * own_share]
    model[hidden] = other[hidden]
    return model


def _biweight(residual: Floats, scale: float) -> Floats:
    """Tukey's: one where the colours agree, and nought from `scale` apart."""
    return np.square(np.maximum(0, 1 - np.square(residual / scale).sum(axis=2)))


def _screen_columns(pixels: Pixels) -> slice:
    hue, saturation, _ = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV))
    keyed = (hue >= _SCREEN_HUES[0]) & (hue <= _SCREEN_HUES[1]) & (saturation > 90)
    columns = np.flatnonzero(keyed.mean(axis=0) > 0.6)
    # Blue clothes fill columns too, but a screen is wider than anybody's trunk and shows on both sides.
    if not len(columns) or np.ptp(columns) < 0.35 * len(pixels) or keyed[:, columns[0] : columns[-1]].mean() < 0.4:
        return slice(None)
    return slice(columns[0], columns[-1] + 1)


def _aligned(background: Pixels, pixels: Pixels) -> Pixels:
    grey, target = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (background, pixels))
    corners = cv2.goodFeaturesToTrack(grey, 400, 0.005, 6)
    if corners is None or len(corners) < _LEAST_MATCHES:
        return background
    moved, found, _ = cv2.calcOpticalFlowPyrLK(grey, target, corners, corners.copy())
    tracked = found.ravel() > 0
    if tracked.sum() < _LEAST_MATCHES:
        return background
    warp, _ = cv2.findHomography(corners[tracked], moved[tracked], cv2.RANSAC, 1.0)
    if warp is None:
        return background
    return np.asarray(cv2.warpPerspective(background, warp, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE))


def relit(background: Pixels, pixels: Pixels) -> Pixels:
    """The first picture of a scene at the exposure and white balance of the second."""
    gains = np.median((pixels[::3, ::3] + 1.0) / (background[::3, ::3] + 1.0), axis=(0, 1))
    return np.clip(background * gains + 0.5, 0, 255).astype(np.uint8)
